/* The steps of verifying a zip archive, for formats that are made of several. */
#ifndef TN_TENSORS_ZIP_H
#define TN_TENSORS_ZIP_H

#include "tensors/members.h"

#define TN_ZIP_CUT "it ends without zip's central directory"

/* A central directory, as the end records describe it. */
typedef struct {
    uint64_t entries;
    uint64_t size;
    uint64_t offset; /* as stated, which leaves out anything that was put before the archive */
    uint64_t end;    /* in the file, as are the archive's bounds */
    bool is_zip64;
    uint64_t archive_start;
    uint64_t archive_end;
} tn_zip_directory;

/* The offset of the end record whose comment ends at `length`; or else of the last before that, as
 * readers allow bytes after it; or TFDSNAME_UNKNOWN. */
uint64_t tn_zip_find_end(tn_stream *stream, uint64_t length);

/* Fills in `list` from the end record at `at`, if the verdict is whole. */
tn_verdict tn_zip_read_end(tn_stream *stream, uint64_t at, uint64_t length, tn_zip_directory *list);

/* Holds the entries to the archive, and adds a tn_zip_member for each to `members`; a quick check
 * reads only the first few, and adds none. It saves a read to know that the file
 * `starts_with_member`. */
tn_verdict tn_zip_read_directory(tn_stream *stream, const tn_zip_directory *list,
                                 bool starts_with_member, tn_parts *members);

#endif
