/* Input: a file of offsets. The index is taken to agree with its head, so that all else is read. */
#include "offsets/file.h"

#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_all(tn_offsets_file *file)
{
    for (uint64_t i = 0; i <= file->head.rows; i++) {
        tn_offsets_row row;
        tn_span span;
        bool has_row = tn_offsets_file_row(file, i, &row, NULL);
        const tn_offsets_row *found;
        uint32_t sums[3];
        if (has_row && tn_offsets_file_search(file, row.key, &found, NULL) && !found)
            abort();
        if (has_row && tn_offsets_file_require_sound_sums(file, &row, NULL))
            tn_offsets_file_sums(file, &row, 0, G_N_ELEMENTS(sums), sums, NULL);
        for (uint64_t k = 0; has_row && k <= file->head.entries; k++) {
            if (tn_offsets_file_span(file, &row, k, &span, NULL) &&
                (span.start >= span.end || span.end > row.size))
                abort();
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp(NULL, &path, NULL);
    if (fd < 0 || write(fd, data, size) != (ssize_t)size || close(fd) != 0)
        abort();
    tn_offsets_head head = {0};
    if (size >= TN_HEAD_BYTES)
        tn_get_head(data, &head);
    const tn_offsets_record record = {.form = {.path = path, .bytes = size},
                                      .fingerprint = head.fingerprint};
    g_autoptr(tn_store) store = tn_store_new(NULL);
    g_auto(tn_offsets_file) file = {0};
    if (tn_offsets_file_open(&file, store, &record, NULL))
        read_all(&file);
    unlink(path);
    return 0;
}
