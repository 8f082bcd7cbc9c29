/* Writing an index: a manifest with each file's size, examples and checksum. Since 0.2. */
#ifndef TFDSNAME_INDEX_H
#define TFDSNAME_INDEX_H

#include <tfdsname/check.h>

TFDSNAME_BEGIN_DECLS

/* Flags of tfdsname_index_write(). */
enum {
    TFDSNAME_INDEX_FORCE = 1,  /* replace an index that is there */
    TFDSNAME_INDEX_ALL = 2,    /* record all other files too, in any directory. Since 0.3 */
    TFDSNAME_INDEX_UPDATE = 4, /* add new files to the index, and read only those. Since 0.3 */
    TFDSNAME_INDEX_OFFSETS =
        8, /* write each example's place and checksum: the default. Since 0.3 */
    TFDSNAME_INDEX_NO_OFFSETS = 16 /* omit those. Since 0.4 */
};

/* Makes a split of the files that a pattern names from the directory, in place of its own splits.
 */
void tfdsname_options_add_index_split(tfdsname_options *options, const char *name,
                                      const char *pattern);

/* Checks `dir` fully and, only if the report passed, writes the tfdsname-index(5) of its shards. It
 * takes the file format, config, manifest, jobs, progress and storage options.
 * Fails as tfdsname_dataset_open() does; with CANCELLED; with CONFLICT if there is an index already
 * or, without ALL or OFFSETS, `dir` is TFDS's; and with ARGUMENT if the index would go to a URL, or
 * UPDATE comes with FORCE, splits or a file format. */
tfdsname_report *tfdsname_index_write(const char *dir, unsigned flags,
                                      const tfdsname_options *options, tfdsname_error **error);

/* The path of the index that was written, or NULL. Since 0.3. */
const char *tfdsname_report_written(const tfdsname_report *report);

TFDSNAME_END_DECLS

#endif
