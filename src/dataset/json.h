/* Metadata files: protobuf JSON, read with json-c. */
#ifndef TN_DATASET_JSON_H
#define TN_DATASET_JSON_H

#include <json.h>

#include "storage/store.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

#define TN_INFO_NAME "dataset_info.json"
#define TN_FEATURES_NAME "features.json"
#define TN_DEFAULT_CONFIG_PATH ".config/metadata.json"

/* The object in `bytes`, which end in a NUL. `path` is for messages. Fails with METADATA or LIMIT.
 */
json_object *tn_json_parse(const char *bytes, size_t length, const char *path,
                           tfdsname_error **error);
json_object *tn_json_load(tn_store *store, const char *path, tfdsname_error **error);

/* Indented, with a newline at the end and a NUL after that. */
GBytes *tn_json_bytes(json_object *root);

/* A member by its camelCase key or the snake_case one. JSON's null is absent. */
json_object *tn_json_member(json_object *object, const char *key);

/* A string without NULs, or NULL. */
const char *tn_json_text(json_object *value);

/* A count up to INT64_MAX, written as a number or a string. */
bool tn_json_count(json_object *value, uint64_t *count);

#endif
