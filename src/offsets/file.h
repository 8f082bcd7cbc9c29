/* A file of offsets, read a page at a time. Failures are as in offsets.h, or IO. */
#ifndef TN_OFFSETS_FILE_H
#define TN_OFFSETS_FILE_H

#include "offsets/format.h"

typedef struct {
    tn_offsets_head head;
    char *path;
    tn_reader reader;
    size_t page_bytes;
    size_t slots; /* for the rows' pages; the entries' have as many */
    struct tn_page **pages;
    GHashTable *by_key; /* all rows, once one has been searched for; or NULL */
} tn_offsets_file;

/* Opens the one at the path that an index records. Close it even after a failure. */
bool tn_offsets_file_open(tn_offsets_file *file, tn_store *store, const tn_offsets_record *record,
                          tfdsname_error **error);
void tn_offsets_file_close(tn_offsets_file *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_offsets_file, tn_offsets_file_close)

/* Fails unless it was written with that index. */
bool tn_offsets_file_require_current(const tn_offsets_file *file, const tn_offsets_record *record,
                                     tfdsname_error **error);

bool tn_offsets_file_row(tn_offsets_file *file, uint64_t number, tn_offsets_row *row,
                         tfdsname_error **error);
bool tn_offsets_file_span(tn_offsets_file *file, const tn_offsets_row *row, uint64_t example,
                          tn_span *span, tfdsname_error **error);

/* Fills `by_key`. */
bool tn_offsets_file_load_rows(tn_offsets_file *file, tfdsname_error **error);

/* Sets `row` to the one with that key, which lasts until the file is closed; or to NULL. */
bool tn_offsets_file_search(tn_offsets_file *file, uint64_t key, const tn_offsets_row **row,
                            tfdsname_error **error);

/* The checksums of some blocks of a row that has them. Only the second holds them to their seal. */
bool tn_offsets_file_sums(tn_offsets_file *file, const tn_offsets_row *row, uint64_t first,
                          size_t count, uint32_t *sums, tfdsname_error **error);
bool tn_offsets_file_require_sound_sums(tn_offsets_file *file, const tn_offsets_row *row,
                                        tfdsname_error **error);

/* Fails with "<its path> <what>". */
bool tn_offsets_file_fail(const tn_offsets_file *file, const char *what, tfdsname_error **error);

#endif
