/* The metadata files of TFDS, which hold protobuf messages in JSON. */
#ifndef TN_LAYOUT_TFDS_H
#define TN_LAYOUT_TFDS_H

#include "storage/store.h"

#define TN_INFO_NAME "dataset_info.json"
#define TN_FEATURES_NAME "features.json"
#define TN_DEFAULT_CONFIG_PATH ".config/metadata.json"

/* A member by its camelCase key or the snake_case one. */
tn_json *tn_json_member(const tn_json *object, const char *key);

#endif
