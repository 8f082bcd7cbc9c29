/* The environment that tells rclone how to reach a store, and who is asking. */
#ifndef TN_RCLONE_ENVIRONMENT_H
#define TN_RCLONE_ENVIRONMENT_H

#include <glib.h>
#include <stdbool.h>

typedef enum {
    TN_BACKEND_S3,
    TN_BACKEND_GCS,
    TN_BACKEND_AZURE,
    TN_BACKEND_NAMED,
    TN_BACKEND_ANY
} tn_rclone_backend;

/* That of this process, with our defaults. aws.h and azure.h add those stores' own settings. */
char **tn_rclone_environment(tn_rclone_backend store, bool anonymous);

#endif
