/* Listing a directory. */
#ifndef TN_RCLONE_LISTING_H
#define TN_RCLONE_LISTING_H

#include <tfdsname/storage.h>

#include "rclone/place.h"

/* As a tfdsname_list_fn. */
bool tn_rclone_list(const tn_rclone_place *place, bool recursive, tfdsname_listing *listing,
                    tfdsname_error **error);

#endif
