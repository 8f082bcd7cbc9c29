/* Options. A function reads those that it names, during the call only; NULL means the defaults. */
#ifndef TFDSNAME_OPTIONS_H
#define TFDSNAME_OPTIONS_H

#include <tfdsname/error.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_options tfdsname_options;

/* What workers share out. */
typedef enum tfdsname_unit {
    TFDSNAME_BY_DEFAULT, /* examples for a plan, files for paths */
    TFDSNAME_BY_EXAMPLES,
    TFDSNAME_BY_FILES
} tfdsname_unit;

tfdsname_options *tfdsname_options_new(void);
void tfdsname_options_free(tfdsname_options *options);

/* Look-up. Without a data dir: $TFDS_DATA_DIR, else ~/tensorflow_datasets. */
void tfdsname_options_add_data_dir(tfdsname_options *options, const char *dir);

/* Look-up. Makes `dir` the one data dir of references in the namespace `name`, whatever
 * $TFDSNAME_NAMESPACES says. Since 0.4. */
void tfdsname_options_set_namespace(tfdsname_options *options, const char *name, const char *dir);

/* Look-up. Picks one of a dataset's formats; NULL is its main or only one. */
void tfdsname_options_set_file_format(tfdsname_options *options, const char *file_format);

/* Look-up. The index of the directory is this file, not its tfdsname.json. Since 0.2. */
void tfdsname_options_set_manifest(tfdsname_options *options, const char *path);

/* Look-up. Picks one of the configs of a directory; NULL is its default or only one. Since 0.3. */
void tfdsname_options_set_config(tfdsname_options *options, const char *config);

/* Look-up. Keeps only the files of the partitions that pass a condition, such as "lang=en" or
 * "day>=9", and all earlier ones. Fails with SYNTAX or LIMIT. Listing, indexing and renaming refuse
 * options that have one. Since 0.4. */
bool tfdsname_options_add_where(tfdsname_options *options, const char *condition,
                                tfdsname_error **error);

/* Look-up. Opens files of tokens as examples of `tokens` consecutive ones; 0, the default, does
 * not. `dtype` is NULL, or NumPy's name for the tokens of files without a header. Since 0.3. */
void tfdsname_options_set_tokens(tfdsname_options *options, uint64_t tokens, const char *dtype);

/* Look-up. Whether the first row of each CSV file is a header, and whether quotes enclose fields or
 * are plain text. Unless set, an index or the files decide; see tfdsname-formats(7). Since 0.4. */
void tfdsname_options_set_header(tfdsname_options *options, bool header);
void tfdsname_options_set_quotes(tfdsname_options *options, bool quotes);

/* Look-up. Opening then ends with tfdsname_dataset_with_counts() for this split expression. NULL,
 * the default, counts nothing. Since 0.2. */
void tfdsname_options_set_splits_to_count(tfdsname_options *options, const char *expression);

/* Selection. Gives paths from the dataset's directory. */
void tfdsname_options_set_relative(tfdsname_options *options, bool relative);

/* Selection. A term that names the split `from` reads the split `to`. */
void tfdsname_options_map_split(tfdsname_options *options, const char *from, const char *to);

/* Sharing. Takes share `index` of `count`, from 0; a later call cuts that share again.
 * Fails with ARGUMENT unless index < count. */
bool tfdsname_options_add_worker(tfdsname_options *options, uint64_t index, uint64_t count,
                                 tfdsname_error **error);
void tfdsname_options_set_unit(tfdsname_options *options, tfdsname_unit unit);

/* Sharing. Makes all shares equal by leaving the remainder out. */
void tfdsname_options_set_drop_remainder(tfdsname_options *options, bool drop);

TFDSNAME_END_DECLS

#endif
