/* Metadata that was uploaded with "Content-Encoding: gzip". A store lists and sends the compressed
 * bytes, and no callback tells of the header. But no text starts as gzip does. */

#include "base/error.h"
#include "base/isal.h"
#include "base/limits.h"
#include "storage/backends.h"

enum { PIECE = 64 * 1024 };
static const char magic[3] = {0x1f, (char)0x8b, 0x08};

/* Only measures if `to` is NULL, and stops soon after `most` bytes; else it has room for those.
 * Returns the length, or SIZE_MAX if `packed` is not one whole gzip stream. */
static size_t inflate_all(const GByteArray *packed, guchar *to, size_t most)
{
    g_autofree struct inflate_state *state = g_new(struct inflate_state, 1);
    g_autofree guchar *piece = g_malloc(PIECE);
    tn_isal_inflate_init(state);
    state->crc_flag = ISAL_GZIP;
    state->next_in = packed->data;
    state->avail_in = packed->len;
    size_t length = 0;
    do {
        state->next_out = piece;
        state->avail_out = PIECE;
        if (tn_isal_inflate(state) != ISAL_DECOMP_OK)
            return SIZE_MAX;
        size_t got = PIECE - state->avail_out;
        if (to)
            memcpy(to + length, piece, MIN(got, most - length));
        length += got;
    } while (state->block_state != ISAL_BLOCK_FINISH && !state->avail_out && length <= most);
    bool is_whole = state->block_state == ISAL_BLOCK_FINISH && !state->avail_in;
    return is_whole || length > most ? length : SIZE_MAX;
}

/* Adds up to `count` bytes of the file to those that are ahead. */
static bool read_more(tn_reader *reader, size_t count, tfdsname_error **error)
{
    size_t used = reader->ahead ? reader->ahead->len : 0;
    size_t room = used + count;
    g_autofree guchar *bytes = g_try_malloc(room);
    if (!bytes)
        return tn_fail_memory(error, reader->path);
    if (used)
        memcpy(bytes, reader->ahead->data, used);
    int64_t got = 0;
    while (used < room && (got = tn_remote_read(reader, bytes + used, room - used, error)) > 0) {
        used += (size_t)got;
        reader->offset += (uint64_t)got;
    }
    g_clear_pointer(&reader->ahead, g_byte_array_unref);
    reader->ahead = g_byte_array_new_take(g_steal_pointer(&bytes), used);
    return got >= 0;
}

bool tn_remote_decode(tn_reader *reader, size_t most, uint64_t *size, tfdsname_error **error)
{
    if (*size <= sizeof magic)
        return true;
    if (!read_more(reader, sizeof magic, error))
        return false;
    if (reader->ahead->len < sizeof magic || memcmp(reader->ahead->data, magic, sizeof magic) != 0)
        return true;
    if (!tn_isal_load(error) || !read_more(reader, (size_t)*size, error))
        return false;
    size_t length = inflate_all(reader->ahead, NULL, most);
    /* What does not inflate goes on as it is, for its reader to call damaged. */
    if (length == SIZE_MAX)
        return true;
    if (length > most)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT, "%s inflates to over the limit of %zu MiB",
                       reader->path, most / TN_MIB);
    guchar *plain = g_try_malloc(length + 1);
    if (!plain)
        return tn_fail_memory(error, reader->path);
    inflate_all(reader->ahead, plain, length);
    g_byte_array_unref(reader->ahead);
    reader->ahead = g_byte_array_new_take(plain, length);
    *size = length;
    return true;
}
