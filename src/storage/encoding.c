/* Metadata that was uploaded with "Content-Encoding: gzip". A store lists and sends the compressed
 * bytes, and no callback tells of the header. But no text starts as gzip does. */
#include <isa-l/igzip_lib.h>

#include "base/error.h"
#include "base/limits.h"
#include "storage/backends.h"

enum { PIECE = 64 * 1024 };
static const char magic[3] = {0x1f, (char)0x8b, 0x08};

/* Stops soon after `most` bytes. NULL if `packed` is not one whole gzip stream. */
static GByteArray *inflate_all(const GByteArray *packed, size_t most)
{
    g_autofree struct inflate_state *state = g_new(struct inflate_state, 1);
    isal_inflate_init(state);
    state->crc_flag = ISAL_GZIP;
    state->next_in = packed->data;
    state->avail_in = packed->len;
    g_autoptr(GByteArray) plain = g_byte_array_new();
    do {
        g_byte_array_set_size(plain, plain->len + PIECE);
        state->next_out = plain->data + plain->len - PIECE;
        state->avail_out = PIECE;
        if (isal_inflate(state) != ISAL_DECOMP_OK)
            return NULL;
        g_byte_array_set_size(plain, plain->len - state->avail_out);
    } while (state->block_state != ISAL_BLOCK_FINISH && !state->avail_out && plain->len <= most);
    bool is_whole = state->block_state == ISAL_BLOCK_FINISH && !state->avail_in;
    return is_whole || plain->len > most ? g_steal_pointer(&plain) : NULL;
}

/* Adds up to `count` bytes of the file. */
static bool read_more(tn_reader *reader, GByteArray *bytes, size_t count, tfdsname_error **error)
{
    guint used = bytes->len;
    g_byte_array_set_size(bytes, used + (guint)count);
    int64_t got = 0;
    while (used < bytes->len &&
           (got = tn_remote_read(reader, bytes->data + used, bytes->len - used, error)) > 0) {
        used += (guint)got;
        reader->offset += (uint64_t)got;
    }
    g_byte_array_set_size(bytes, used);
    return got >= 0;
}

bool tn_remote_decode(tn_reader *reader, size_t most, uint64_t *size, tfdsname_error **error)
{
    if (*size <= sizeof magic)
        return true;
    g_autoptr(GByteArray) stored = g_byte_array_new();
    if (!read_more(reader, stored, sizeof magic, error))
        return false;
    bool is_gzip = memcmp(stored->data, magic, sizeof magic) == 0;
    if (is_gzip && !read_more(reader, stored, (size_t)*size, error))
        return false;
    /* What does not inflate goes on as it is, for its reader to call damaged. */
    GByteArray *plain = is_gzip ? inflate_all(stored, most) : NULL;
    reader->ahead = plain ? plain : g_steal_pointer(&stored);
    if (plain)
        *size = plain->len;
    return *size <= most ||
           tn_fail(error, TFDSNAME_ERROR_LIMIT, "%s inflates to over the limit of %zu MiB",
                   reader->path, most / TN_MIB);
}
