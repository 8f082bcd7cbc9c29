/* The metadata files of TFDS, which hold protobuf messages in JSON. */
#ifndef TN_LAYOUT_TFDS_H
#define TN_LAYOUT_TFDS_H

#include "layout/layout.h"

#define TN_TFDS_MANIFEST "dataset_info.json"
#define TN_FEATURES_NAME "features.json"
#define TN_SIDECAR_SUFFIX "_index.json"

extern const tn_layout tn_tfds;

/* For a reference and a rename, where another tool's file is a failure. `file_format` may be NULL.
 */
tfdsname_dataset *tn_tfds_load(tn_store *store, const char *dir, const char *file_format,
                               tfdsname_error **error);
tfdsname_dataset *tn_tfds_from_json(const tn_json *root, const char *dir, const char *file_format,
                                    tfdsname_error **error);

/* A member by its camelCase key or the snake_case one. */
tn_json *tn_json_member(const tn_json *object, const char *key);

#endif
