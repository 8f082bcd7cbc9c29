/* The environment that tells rclone how to reach a store, and who is asking. */
#ifndef CLI_RCLONE_ENVIRONMENT_H
#define CLI_RCLONE_ENVIRONMENT_H

#include <glib.h>
#include <stdbool.h>

typedef enum { STORE_S3, STORE_GCS, STORE_AZURE, STORE_NAMED, STORE_ANY } store_kind;

/* That of this process, with our defaults. aws.h and azure.h add those stores' own settings. */
char **environment_for(store_kind store, bool anonymous);

#endif
