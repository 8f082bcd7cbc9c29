/* The body of a dataset. */
#ifndef TN_DATASET_DATASET_H
#define TN_DATASET_DATASET_H

#include <tfdsname/dataset.h>

#include "layout/tfds.h"
#include "template/template.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_dataset, tfdsname_dataset_free)

typedef struct {
    const char *name;
    const char *template_text;
    uint64_t shards;
    uint64_t examples; /* this and `bytes` may be TFDSNAME_UNKNOWN */
    uint64_t bytes;
    uint64_t *starts; /* the first example of each shard, then `examples`; NULL if not known */
} tn_split;

/* It is reference counted, so that streams of paths can outlive the caller's handle. */
struct tfdsname_dataset {
    char *dir;
    GStringChunk *strings; /* holds all other text */
    const char *parts[TFDSNAME_PART_VERSION + 1];
    const char *file_format; /* the one in use */
    GPtrArray *formats;      /* the main one, then the alternatives */
    const char *blocked;     /* why TFDS refuses it, or NULL */
    tn_split *splits;
    size_t split_count;
    GHashTable *by_name;
    tn_split all; /* the sums */
    tfdsname_error *warnings;
};

/* Reads and checks the metadata of the dataset in `dir`. `file_format` may be NULL. */
tfdsname_dataset *tn_dataset_from_json(const tn_json *root, const char *dir,
                                       const char *file_format, tfdsname_error **error);
tfdsname_dataset *tn_dataset_load(tn_store *store, const char *dir, const char *file_format,
                                  tfdsname_error **error);

/* Hugging Face and other tools write other kinds of file under the same name. */
bool tn_is_foreign(const tn_json *root);

tfdsname_dataset *tn_dataset_ref(const tfdsname_dataset *dataset);

/* A split by its name. Fails with NOT_FOUND, and lists the real ones. */
const tn_split *tn_dataset_split(const tfdsname_dataset *dataset, const char *name,
                                 tfdsname_error **error);

/* The template of a split's files in one of the dataset's formats. Loading showed that it exists.
 */
tfdsname_template *tn_split_template(const tfdsname_dataset *dataset, const tn_split *split,
                                     const char *file_format, bool relative,
                                     tfdsname_error **error);

static inline uint64_t tn_shard_length(const tn_split *split, uint64_t index)
{
    return split->starts ? split->starts[index + 1] - split->starts[index] : TFDSNAME_UNKNOWN;
}

#endif
