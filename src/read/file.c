/* Ranges of one shard's stored bytes. Each read has its own position, so threads share nothing. */
#include <tfdsname/file.h>

#include "base/error.h"
#include "base/path.h"
#include "dataset/dataset.h"
#include "offsets/offsets.h"
#include "stream/blocks.h"

struct tfdsname_file {
    tn_store *store;
    char *path;
    uint64_t size;
    uint32_t *sums; /* of its blocks, or NULL */
    tn_reader kept; /* of a local file; its descriptor may be -1 */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_file, tfdsname_file_free)

/* A store calls its progress function only on the thread that made it, and stays cancelled. */
static tn_store *store_for_call(tn_store *store)
{
    tn_store *made = tn_store_share(store, NULL);
    tn_store_progress(made)->call = tn_store_progress(store)->call;
    tn_store_progress(made)->data = tn_store_progress(store)->data;
    return made;
}

static bool find_size(tfdsname_file *file, tfdsname_error **error)
{
    tn_entry entry;
    if (!tn_store_stat(file->store, file->path, &entry, error))
        return false;
    if (entry.kind == TN_ABSENT)
        return tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "can't read %s: the file is missing",
                       file->path);
    file->size = entry.size;
    return entry.kind == TN_FILE ||
           tn_fail(error, TFDSNAME_ERROR_IO, "can't read %s: it is not a regular file", file->path);
}

/* All are loaded now, so that reads need neither the offsets nor a lock. */
static bool load_sums(tfdsname_file *file, const tfdsname_dataset *dataset, tn_shard_file shard,
                      tfdsname_error **error)
{
    if (!tn_has_offsets(dataset))
        return true;
    g_autoptr(tn_offsets) offsets = tn_offsets_open(file->store, dataset, error);
    tn_coverage indexed;
    if (!offsets || !tn_offsets_cover(offsets, shard, &indexed, error))
        return false;
    if (!indexed.has_sums)
        return true;
    if (file->size != indexed.size) {
        tn_fail(error, TFDSNAME_ERROR_DAMAGED,
                "can't read %s: it has %" PRIu64 " bytes, but was indexed with %" PRIu64,
                file->path, file->size, indexed.size);
        return tn_hint(error, TN_HINT_FOR_CHANGED);
    }
    size_t count = (size_t)tn_block_count(file->size);
    if (!(file->sums = g_try_new(uint32_t, count + 1)))
        return tn_fail_memory(error, file->path);
    return tn_offsets_require_sound_sums(offsets, shard, error) &&
           tn_offsets_sums(offsets, shard, 0, count, file->sums, error);
}

static bool get_sums(void *all, uint64_t first, size_t count, uint32_t *sums,
                     G_GNUC_UNUSED tfdsname_error **error)
{
    memcpy(sums, (const uint32_t *)all + first, count * sizeof *sums);
    return true;
}

static bool read_verified(const tfdsname_file *file, tn_reader *reader, uint64_t offset, guchar *to,
                          size_t size, tfdsname_error **error)
{
    uint64_t start = offset - offset % TN_BLOCK;
    tn_reader_seek(reader, start);
    tn_reader_expect(reader, MIN(tn_block_count(offset + size) * TN_BLOCK, file->size) - start);
    tn_blocks blocks;
    tn_blocks_init(&blocks, (tn_sums){.get = get_sums, .data = file->sums}, file->size, offset);
    for (size_t done = 0; done < size; done = (size_t)(blocks.offset - offset)) {
        if (tn_blocks_read(&blocks, reader, to + done, size - done, error) < 0)
            return false;
    }
    return true;
}

static tfdsname_file *open_in(tn_store *store, const tfdsname_dataset *dataset, size_t split,
                              uint64_t index, tfdsname_error **error)
{
    if (split >= dataset->split_count || index >= dataset->splits[split].shards) {
        tn_fail(error, TFDSNAME_ERROR_RANGE, "%s has no shard %" PRIu64 " in split %zu",
                dataset->dir, index, split);
        return NULL;
    }
    g_auto(tn_namer) namer = {dataset, dataset->file_format};
    tn_run name;
    tn_name_shards(&namer, &dataset->splits[split], index, 1, &name);
    g_autoptr(tfdsname_file) file = g_new(tfdsname_file, 1);
    *file =
        (tfdsname_file){.store = store_for_call(store), .path = g_strdup(name.path), .kept.fd = -1};
    const tn_shard_file shard = {&dataset->splits[split], index, TN_THE_SHARD};
    return find_size(file, error) && load_sums(file, dataset, shard, error) ? g_steal_pointer(&file)
                                                                            : NULL;
}

tfdsname_file *tfdsname_file_open(const tfdsname_dataset *dataset, size_t split, uint64_t index,
                                  const tfdsname_options *options, tfdsname_error **error)
{
    g_autoptr(tn_store) store = tn_store_new(options);
    return open_in(store, dataset, split, index, error);
}

tfdsname_file *tfdsname_file_open_another(const tfdsname_file *file,
                                          const tfdsname_dataset *dataset, size_t split,
                                          uint64_t index, tfdsname_error **error)
{
    return open_in(file->store, dataset, split, index, error);
}

void tfdsname_file_free(tfdsname_file *file)
{
    if (!file)
        return;
    tn_reader_close(&file->kept);
    tn_store_free(file->store);
    g_free(file->sums);
    g_free(file->path);
    g_free(file);
}

uint64_t tfdsname_file_size(const tfdsname_file *file)
{
    return file->size;
}

bool tfdsname_file_keep_open(tfdsname_file *file, bool keep, tfdsname_error **error)
{
    if (keep)
        return file->kept.fd >= 0 || tn_scheme_length(file->path) ||
               tn_reader_open(&file->kept, file->store, file->path, file->size, error);
    tn_reader_close(&file->kept);
    file->kept = (tn_reader){.fd = -1};
    return true;
}

int64_t tfdsname_file_read(const tfdsname_file *file, uint64_t offset, void *buffer, size_t size,
                           tfdsname_error **error)
{
    size = offset < file->size ? (size_t)MIN(size, file->size - offset) : 0;
    if (!size)
        return 0;
    g_autoptr(tn_store) store = file->kept.fd < 0 ? store_for_call(file->store) : NULL;
    g_auto(tn_reader) own = {.fd = -1};
    tn_reader shared = file->kept;
    tn_reader *reader = shared.fd >= 0 ? &shared : &own;
    if (reader == &own && !tn_reader_open(&own, store, file->path, file->size, error))
        return -1;
    if (file->sums)
        return read_verified(file, reader, offset, buffer, size, error) ? (int64_t)size : -1;
    tn_reader_seek(reader, offset);
    tn_reader_expect(reader, size);
    int64_t got = tn_reader_read(reader, buffer, size, error);
    if (got < 0 || (size_t)got == size)
        return got;
    tn_fail(error, TFDSNAME_ERROR_DAMAGED, "can't read %s: it was cut after it was opened",
            file->path);
    return -1;
}
