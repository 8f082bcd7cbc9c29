/* Azure's own variables, under rclone's names. */
#ifndef TN_RCLONE_AZURE_H
#define TN_RCLONE_AZURE_H

#include <stdbool.h>
#include <tfdsname/error.h>

/* `account` is the one that the URL names, or NULL. Fails if the variables are of no use. */
bool tn_add_azure_settings(char ***environment, const char *account, const char *container,
                           bool anonymous, tfdsname_error **error);

#endif
