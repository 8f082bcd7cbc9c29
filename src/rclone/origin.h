/* What tells one store from another that has the same URLs. */
#ifndef TN_RCLONE_ORIGIN_H
#define TN_RCLONE_ORIGIN_H

#include "rclone/place.h"

/* The settings that decide which server answers, for tfdsname_listing_set_origin(). They may hold
 * secrets. Tokens are left out, as they are renewed while the store stays the same. */
char *tn_rclone_origin(const tn_rclone_place *place);

#endif
