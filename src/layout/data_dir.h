/* What TFDS keeps in a data dir: DATA_DIR/name[/config]/x.y.z, and what is no dataset there. */
#ifndef TN_LAYOUT_DATA_DIR_H
#define TN_LAYOUT_DATA_DIR_H

#include "storage/store.h"

#define TN_DEFAULT_CONFIG_PATH ".config/metadata.json"

/* Whether `dir` holds a file with the name of TFDS's manifest. */
bool tn_holds_tfds(tn_store *store, const char *dir, bool *holds, tfdsname_error **error);

/* Whether a file is named like a shard that TFDS writes. */
bool tn_is_tfds_shard(const char *path);

/* Whether TFDS gave a directory this name while it wrote it. */
bool tn_is_unfinished(const char *name);

/* Whether an entry is a directory that datasets may be in. */
bool tn_is_searched(const tn_entry *entry);

/* Whether a name at the top of a data dir is that of TFDS's downloads, or the file system's own. */
bool tn_is_never_dataset(const char *name);

/* Sets `config` to the default config of the name whose directory this is, or to NULL. */
bool tn_default_config(tn_store *store, const char *name_dir, char **config,
                       tfdsname_error **error);

#endif
