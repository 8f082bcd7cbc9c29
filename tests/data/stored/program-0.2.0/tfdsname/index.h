/* Writing an index: a manifest with each file's size, examples and checksum. Since 0.2. */
#ifndef TFDSNAME_INDEX_H
#define TFDSNAME_INDEX_H

#include <tfdsname/check.h>

TFDSNAME_BEGIN_DECLS

/* Flags of tfdsname_index_write(). */
enum { TFDSNAME_INDEX_FORCE = 1 };

/* Makes a split of the files that a pattern names from the directory, in place of its own splits.
 */
void tfdsname_options_add_index_split(tfdsname_options *options, const char *name,
                                      const char *pattern);

/* Checks the shards in `dir` deeply and, if the report passed, writes their index. It takes the
 * file format, manifest, jobs, progress and storage options. Fails as tfdsname_dataset_open()
 * does, with CANCELLED, or with CONFLICT if there is an index already or `dir` is TFDS's. */
tfdsname_report *tfdsname_index_write(const char *dir, unsigned flags,
                                      const tfdsname_options *options, tfdsname_error **error);

TFDSNAME_END_DECLS

#endif
