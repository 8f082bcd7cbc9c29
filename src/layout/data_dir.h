/* What a data dir holds: DATA_DIR/name[/config]/x.y.z, and what is no dataset there. */
#ifndef TN_LAYOUT_DATA_DIR_H
#define TN_LAYOUT_DATA_DIR_H

#include <tfdsname/dataset.h>

#include "storage/store.h"

#define TN_DEFAULT_CONFIG_PATH ".config/metadata.json"

/* Whether `dir` holds a file with the name of TFDS's manifest. */
bool tn_holds_tfds(tn_store *store, const char *dir, bool *holds, tfdsname_error **error);

/* Whether that file is there, and is TFDS's by its content or by the shards beside it. It may be
 * damaged. */
bool tn_is_tfds_dataset(tn_store *store, const char *dir, bool *is_tfds, tfdsname_error **error);

/* Sets `dataset` to TFDS's in `dir`, or to NULL if the directory is of another layout. */
bool tn_load_if_tfds(tn_store *store, const char *dir, const char *file_format,
                     tfdsname_dataset **dataset, tfdsname_error **error);

typedef enum {
    TN_NO_DATA,
    TN_DATASET,       /* a manifest or a data file, which may be damaged */
    TN_LOST_METADATA, /* TFDS's shards, without a manifest */
    TN_BEING_WRITTEN, /* no data yet, but the temporary files of a job or a download */
} tn_contents;

/* What a version's directory holds. It lists no more than it takes to find one data file. */
bool tn_version_contents(tn_store *store, const char *dir, tn_contents *contents,
                         tfdsname_error **error);

/* The same, for those who ask only whether that is TN_DATASET. */
bool tn_is_dataset_dir(tn_store *store, const char *dir, bool *is_dataset, tfdsname_error **error);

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
