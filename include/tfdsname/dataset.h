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
 * or IO; with ARGUMENT for an empty data dir; and as tfdsname_dataset_with_counts() does where it
 * counts. */
tfdsname_dataset *tfdsname_dataset_open(const char *text, const tfdsname_options *options,
                                        tfdsname_error **error);
void tfdsname_dataset_free(tfdsname_dataset *dataset);

/* Opens just these files, in this order, as the split "train". A path may be a file: URL, and is
 * never a pattern. It uses the file format, where, tokens, header, quotes and storage options.
 * Fails with ARGUMENT for no paths, or options that have a manifest or config; with NOT_FOUND for a
 * missing file; with CONFLICT for two formats; or with LIMIT or IO. Since 0.4. */
tfdsname_dataset *tfdsname_dataset_open_files(const char *const *paths, size_t count,
                                              const tfdsname_options *options,
                                              tfdsname_error **error);

/* A handle to the same shards, which also has the counts that only the files hold, for the splits
 * of an expression; NULL means "all". It reads sizes, headers and footers. Files that have no count
 * there are read in full if they are local and together hold at most 1 GiB; otherwise their splits
 * stay uncounted. It leaves `dataset` as it is. If there is nothing to count, the result is another
 * reference to `dataset`. Free both, in any order.
 * It uses the storage, jobs, progress, split map and node options. Fails with SYNTAX or RANGE for
 * the expression; with NOT_FOUND or DAMAGED for a shard; with CONFLICT if a manifest states another
 * total; or with CANCELLED, LIMIT or IO. An unknown split is no failure here. Since 0.3. */
tfdsname_dataset *tfdsname_dataset_with_counts(const tfdsname_dataset *dataset,
                                               const char *expression,
                                               const tfdsname_options *options,
                                               tfdsname_error **error);

/* A number that ties a split's counted examples to its files: to their sizes, and their times of
 * change or their versions in a store. It is 0 if the counts did not come from the files, or are of
 * tokens or of pairs of files. Since 0.4. */
uint64_t tfdsname_dataset_counts_stamp(const tfdsname_dataset *dataset, size_t split);

/* As tfdsname_dataset_with_counts() for one split, but it opens no shard: it takes each shard's
 * `examples` and the `stamp` from a process that counted them. If those no longer fit the files,
 * the result is another reference to `dataset`, which is then counted as usual.
 * It uses the storage and progress options. Fails with CANCELLED, LIMIT or IO. Since 0.4. */
tfdsname_dataset *tfdsname_dataset_with_known_counts(const tfdsname_dataset *dataset, size_t split,
                                                     const uint64_t *examples, size_t count,
                                                     uint64_t stamp,
                                                     const tfdsname_options *options,
                                                     tfdsname_error **error);

/* Whether paths or a check need each shard's number of examples: they do for a slice or a node, and
 * when workers share by examples. A plan always does. An expression that does not parse counts as
 * having no slice. Since 0.3. */
bool tfdsname_split_needs_counts(const char *expression, const tfdsname_options *options);

/* Finds the directory of a TFDS dataset, even if the metadata is wrong. Unless it is NULL,
 * `warnings` gets NULL or a list to free. */
char *tfdsname_dataset_find(const char *text, const tfdsname_options *options,
                            tfdsname_error **warnings, tfdsname_error **error);

/* As tfdsname_dataset_find(), but only computes where the directory would be. Fails with UNSET
 * unless the version is exact, and with ARGUMENT if several data dirs apply. */
char *tfdsname_dataset_place(const char *text, const tfdsname_options *options,
                             tfdsname_error **warnings, tfdsname_error **error);

/* The first warning, or NULL. */
const tfdsname_error *tfdsname_dataset_warnings(const tfdsname_dataset *dataset);

const char *tfdsname_dataset_dir(const tfdsname_dataset *dataset);
const char *tfdsname_dataset_file_format(const tfdsname_dataset *dataset);

/* Whether it was found by a reference, and not by a path or pattern. If so, its directory opens as
 * the same dataset when given the same config, file format and conditions. Since 0.4. */
bool tfdsname_dataset_is_from_reference(const tfdsname_dataset *dataset);

/* Such as "tfds", "hub" or "loose"; tfdsname-layouts(7) has them all. Since 0.2. */
const char *tfdsname_dataset_layout(const tfdsname_dataset *dataset);

/* The name, config or version that the metadata gives, or NULL. The path may say otherwise. */
const char *tfdsname_dataset_get(const tfdsname_dataset *dataset, tfdsname_part part);

/* Condition `i` of those that selected its partitions, from the options or a reference's kwargs, as
 * tfdsname_options_add_where() takes it; NULL past the last. Since 0.4. */
const char *tfdsname_dataset_where(const tfdsname_dataset *dataset, size_t i);

/* As `split` below, this asks for the sum over all splits. */
#define TFDSNAME_ALL_SPLITS SIZE_MAX

/* Splits, from 0 in the metadata's order. A count that the metadata lacks is TFDSNAME_UNKNOWN. */
size_t tfdsname_dataset_split_count(const tfdsname_dataset *dataset);
const char *tfdsname_dataset_split_name(const tfdsname_dataset *dataset, size_t split);
uint64_t tfdsname_dataset_shards(const tfdsname_dataset *dataset, size_t split);
uint64_t tfdsname_dataset_examples(const tfdsname_dataset *dataset, size_t split);
uint64_t tfdsname_dataset_bytes(const tfdsname_dataset *dataset, size_t split);

/* A split's file format. It is the dataset's, unless model weights are there in two formats. Since
 * 0.2. */
const char *tfdsname_dataset_split_format(const tfdsname_dataset *dataset, size_t split);

/* What the manifest or counting gave for shard `index` of a split, from 0 in the order of its
 * paths; or else TFDSNAME_UNKNOWN or NULL, as for a shard that does not exist. The size and the
 * digest, such as "crc32c:HEX", are the whole file's. Of several digests, it is the cheapest to
 * compute. The size is unknown for TFDS, which records only a split's total, and for uncompressed
 * LitData, whose manifest may leave out the header. Since 0.3. */
uint64_t tfdsname_dataset_shard_examples(const tfdsname_dataset *dataset, size_t split,
                                         uint64_t index);
uint64_t tfdsname_dataset_shard_bytes(const tfdsname_dataset *dataset, size_t split,
                                      uint64_t index);
const char *tfdsname_dataset_shard_digest(const tfdsname_dataset *dataset, size_t split,
                                          uint64_t index);

/* The name of column `i` of those that the files alone don't show; NULL past the last. These are
 * all the columns of a table with a log, or else the keys of the partitions. `type` gets a name of
 * Delta's, such as "integer" or "string". `stored_name` gets the column's name in the files, which
 * older ones may lack, or NULL for a partition column. Either pointer may be NULL. Since 0.4. */
const char *tfdsname_dataset_column(const tfdsname_dataset *dataset, size_t i, const char **type,
                                    const char **stored_name);

/* A shard's decoded value of a partition column, to free(). NULL if the value is null, or if there
 * is no such shard or column. Since 0.4. */
char *tfdsname_dataset_shard_partition(const tfdsname_dataset *dataset, size_t split,
                                       uint64_t index, const char *column);

/* Each file that a split expression needs, once, with the selection and sharing options. NULL means
 * "all". It fails as tfdsname_plan_new() does, but needs shard lengths only where
 * tfdsname_split_needs_counts() says so. */
tfdsname_paths *tfdsname_dataset_paths(const tfdsname_dataset *dataset, const char *expression,
                                       const tfdsname_options *options, tfdsname_error **error);

/* The manifests, and the files beside them that are no shards, such as labels. It lists the
 * directory, with the storage and relative options, and fails with IO. Since 0.2. */
tfdsname_paths *tfdsname_dataset_metadata_paths(const tfdsname_dataset *dataset,
                                                const tfdsname_options *options,
                                                tfdsname_error **error);

TFDSNAME_END_DECLS

#endif
