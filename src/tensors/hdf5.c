/* HDF5. Only the superblock is read: it says where the file ends. */
#include "base/number.h"
#include "container/container.h"

static const char signature[] = "\x89HDF\r\n\x1a\n";

enum {
    SIGNATURE = sizeof signature - 1,
    SMALLEST_USER_BLOCK = 512,
    FIXED_FIELDS = 14, /* hold the version and the size of an address, in every version */
};

/* The addresses that follow the fixed fields. Only versions 0 and 1 have the last. */
enum { BASE = 0, END_OF_FILE = 2, DRIVER = 3, ADDRESSES };

static bool starts(const guchar *bytes, size_t length)
{
    return length >= SIGNATURE && memcmp(bytes, signature, SIGNATURE) == 0;
}

/* A user block, whose size is a power of two, may come first. */
static bool seek_superblock(tn_stream *stream)
{
    const guchar *bytes;
    for (uint64_t at = 0; tn_seek(stream, at) && tn_peek(stream, 1, &bytes);
         at = MAX(2 * at, SMALLEST_USER_BLOCK)) {
        if (tn_starts_with(stream, signature))
            return true;
    }
    return false;
}

static tn_verdict cut_in_superblock(tn_stream *stream)
{
    return tn_damage(TN_TRUNCATED, tn_stream_length(stream), "the file ends inside its superblock");
}

static tn_verdict verify(tn_stream *stream)
{
    static const size_t first_address[] = {24, 28, 12, 12};
    bool is_blank = tn_starts_blank(stream);
    /* Of a family of files, only the first has a superblock. */
    if (!seek_superblock(stream))
        return is_blank ? tn_damage(TN_CORRUPT, 0, TN_BLANK) : tn_damage(TN_UNVERIFIED, 0, NULL);
    uint64_t start = stream->offset;
    const guchar *bytes;
    if (tn_peek(stream, FIXED_FIELDS, &bytes) < FIXED_FIELDS)
        return cut_in_superblock(stream);
    unsigned version = bytes[SIGNATURE];
    size_t size = bytes[version < 2 ? 13 : 9];
    if (version >= G_N_ELEMENTS(first_address) || size > sizeof(uint64_t))
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    if (size < 2)
        return tn_damage(TN_CORRUPT, start, "its superblock gives addresses no valid size");
    if (!(bytes = tn_next(stream, first_address[version] + ADDRESSES * size)))
        return cut_in_superblock(stream);
    bytes += first_address[version];
    uint64_t base = tn_load(bytes + BASE * size, size);
    uint64_t end = tn_load(bytes + END_OF_FILE * size, size);
    uint64_t undefined = UINT64_MAX >> (64 - 8 * size);
    /* Such a driver spreads the addresses over several files. */
    if (version < 2 && tn_load(bytes + DRIVER * size, size) != undefined)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    if (end < base)
        return tn_damage(TN_CORRUPT, start, "its superblock puts its end before its start");
    /* A user block that was added later moves the data, and leaves the addresses as they were. */
    uint64_t length = tn_stream_length(stream);
    return length < tn_add(start, end - base)
               ? tn_damage(TN_TRUNCATED, length, "the file is shorter than its superblock says")
               : tn_whole(TFDSNAME_UNKNOWN);
}

const tn_container tn_hdf5 = {
    .name = "hdf5",
    .extensions = {"h5", "hdf5"},
    .starts = starts,
    .verify = verify,
    .has_opaque_data = true,
    .emptiness = TN_EMPTY_IS_DAMAGE,
};
