/* AWS's variables and profile, under rclone's names. */
#ifndef TN_RCLONE_AWS_H
#define TN_RCLONE_AWS_H

#include <stdbool.h>
#include <tfdsname/error.h>

/* Finds the server and the region as botocore does. Fails if the profile can't be read, since
 * going on without it could send a private store's requests to AWS. */
bool tn_add_aws_settings(char ***environment, bool anonymous, tfdsname_error **error);

#endif
