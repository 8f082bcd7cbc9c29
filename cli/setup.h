/* From options on the command line to handles of the library. Each reports what is wrong. */
#ifndef CLI_SETUP_H
#define CLI_SETUP_H

#include "args.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_options, tfdsname_options_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_dataset, tfdsname_dataset_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_template, tfdsname_template_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_matcher, tfdsname_matcher_free)

#define TEMPLATE_OPTIONS OPT_TEMPLATE, OPT_DATASET, OPT_SPLIT_NAME, OPT_SUFFIX, OPT_SET, OPT_START
#define LOOKUP_OPTIONS OPT_DATA_DIR, OPT_NAMESPACE, OPT_ANONYMOUS, OPT_FILE_FORMAT
#define CSV_OPTIONS OPT_HEADER, OPT_QUOTES
#define OPENING_OPTIONS \
    LOOKUP_OPTIONS, OPT_MANIFEST, OPT_CONFIG, OPT_WHERE, OPT_TOKENS, OPT_DTYPE, CSV_OPTIONS
#define CACHE_OPTIONS OPT_CACHE, OPT_CACHE_LIMIT
#define SHARING_OPTIONS OPT_WORKER, OPT_BY, OPT_DROP_REMAINDER

/* A command calls this once. The options can read stores until stop_rclone(). */
tfdsname_options *options_from(const arguments *args);
void stop_rclone(void);

#define DATASET_HELP "DATASET is a reference, a directory or a pattern: see man tfdsname-layouts."

/* The dataset of the first operand, with the examples of the splits in --split counted or not. */
tfdsname_dataset *dataset_from(const arguments *args, tfdsname_options *options, bool counted);

/* `file_format` applies without --file-format, and may be NULL. */
tfdsname_template *template_from(const arguments *args, const char *file_format);
tfdsname_matcher *matcher_from(const tfdsname_template *tmpl);

#endif
