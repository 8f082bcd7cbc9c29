/* Writing an index: a manifest with each file's size, examples and checksum. Since 0.2. */
#ifndef TFDSNAME_INDEX_H
#define TFDSNAME_INDEX_H

#include <tfdsname/check.h>

TFDSNAME_BEGIN_DECLS

/* Flags of tfdsname_index_write(). */
enum {
    TFDSNAME_INDEX_FORCE = 1,  /* replace an index that is there */
    TFDSNAME_INDEX_ALL = 2,    /* record the hidden files too. Since 0.3 */
    TFDSNAME_INDEX_UPDATE = 4, /* add new files, and record changed documentation. Since 0.3 */
    /* Offsets are written by default, but an update adds them to an index that has none only with
     * this. Since 0.3 */
    TFDSNAME_INDEX_OFFSETS = 8,
    TFDSNAME_INDEX_NO_OFFSETS = 16 /* omit each example's place and checksum. Since 0.4 */
};

/* Makes a split of the files that a pattern names from the directory, in place of its own splits.
 */
void tfdsname_options_add_index_split(tfdsname_options *options, const char *name,
                                      const char *pattern);

/* The same for a list of files, in its order, such as a table's live ones. No path is a pattern.
 * Each starts in the directory, or is any path or file: URL that leads into it. Since 0.4. */
void tfdsname_options_add_index_files(tfdsname_options *options, const char *name,
                                      const char *const *paths, size_t count);

/* Checks `dir`, or a reference's directory if no such path exists, and, only if the report passed,
 * writes the tfdsname-index(5) of its files. It takes the file format, config, manifest, jobs,
 * progress and storage options. Fails as tfdsname_dataset_open() does; with CANCELLED; with
 * CONFLICT if there is an index already, or splits are given for a TFDS dataset; and with ARGUMENT
 * if the index would go to a URL, OFFSETS comes with NO_OFFSETS, or UPDATE with FORCE, splits or a
 * file format. */
tfdsname_report *tfdsname_index_write(const char *dir, unsigned flags,
                                      const tfdsname_options *options, tfdsname_error **error);

/* The path of the index that was written, or NULL. Since 0.3. */
const char *tfdsname_report_written(const tfdsname_report *report);

TFDSNAME_END_DECLS

#endif
