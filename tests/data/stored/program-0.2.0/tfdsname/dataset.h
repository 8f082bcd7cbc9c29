/* A dataset: splits of shards, in any layout. The handle never changes once made. */
#ifndef TFDSNAME_DATASET_H
#define TFDSNAME_DATASET_H

#include <tfdsname/options.h>
#include <tfdsname/paths.h>
#include <tfdsname/reference.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_dataset tfdsname_dataset;

/* Finds `text` as a reference, else as a path or a pattern, and reads its manifest, with the
 * look-up and storage options. Fails with SYNTAX, NOT_FOUND, CONFLICT, METADATA, INTERRUPTED, LIMIT
 * or IO; and with DAMAGED at a footer that it was asked to count. */
tfdsname_dataset *tfdsname_dataset_open(const char *text, const tfdsname_options *options,
                                        tfdsname_error **error);
void tfdsname_dataset_free(tfdsname_dataset *dataset);

/* Finds the directory of a TFDS dataset, even if the metadata is wrong. Unless it is NULL,
 * `warnings` gets NULL or a list to free. */
char *tfdsname_dataset_find(const char *text, const tfdsname_options *options,
                            tfdsname_error **warnings, tfdsname_error **error);

/* As above, but only computes the directory of an exact reference, in the one data dir that
 * applies. */
char *tfdsname_dataset_place(const char *text, const tfdsname_options *options,
                             tfdsname_error **warnings, tfdsname_error **error);

/* The first warning, or NULL. */
const tfdsname_error *tfdsname_dataset_warnings(const tfdsname_dataset *dataset);

const char *tfdsname_dataset_dir(const tfdsname_dataset *dataset);
const char *tfdsname_dataset_file_format(const tfdsname_dataset *dataset);

/* "tfds", "index", "huggingface", "mds", "litdata", "weights" or "loose". Since 0.2. */
const char *tfdsname_dataset_layout(const tfdsname_dataset *dataset);

/* The name, config or version that the metadata gives, or NULL. */
const char *tfdsname_dataset_get(const tfdsname_dataset *dataset, tfdsname_part part);

/* As `split` below, this asks for the sum over all splits. */
#define TFDSNAME_ALL_SPLITS SIZE_MAX

/* Splits in stored order. A count that the metadata lacks is TFDSNAME_UNKNOWN. */
size_t tfdsname_dataset_split_count(const tfdsname_dataset *dataset);
const char *tfdsname_dataset_split_name(const tfdsname_dataset *dataset, size_t split);
uint64_t tfdsname_dataset_shards(const tfdsname_dataset *dataset, size_t split);
uint64_t tfdsname_dataset_examples(const tfdsname_dataset *dataset, size_t split);
uint64_t tfdsname_dataset_bytes(const tfdsname_dataset *dataset, size_t split);

/* The dataset's own, unless model weights are there in two formats. Since 0.2. */
const char *tfdsname_dataset_split_format(const tfdsname_dataset *dataset, size_t split);

/* Each file that a split expression needs, once, with the selection and sharing options.
 * NULL means "all". It fails as tfdsname_plan_new() does. */
tfdsname_paths *tfdsname_dataset_paths(const tfdsname_dataset *dataset, const char *expression,
                                       const tfdsname_options *options, tfdsname_error **error);

/* The manifests, and the files beside them that are no shards, such as labels. It lists the
 * directory, with the storage and relative options, and fails with IO. Since 0.2. */
tfdsname_paths *tfdsname_dataset_metadata_paths(const tfdsname_dataset *dataset,
                                                const tfdsname_options *options,
                                                tfdsname_error **error);

TFDSNAME_END_DECLS

#endif
