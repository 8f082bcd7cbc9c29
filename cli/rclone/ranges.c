/* The library does not say how much it will read, and a store sends all that it was asked for until
 * the connection is dropped. So a range starts small. */
#include "rclone/ranges.h"

#include <errno.h>
#include <unistd.h>

enum { FIRST_LENGTH = 128 * 1024, LENGTH_AFTER_JUMP = 16 * 1024, GROWTH = 8 };
#define LONGEST (UINT64_C(1) << 40)

/* Who starts in the middle is mostly after a footer, a header or one example. */
ranges ranges_from(const rclone_server *server, uint64_t offset)
{
    return (ranges){
        .server = server, .connection = -1, .length = offset ? LENGTH_AFTER_JUMP : FIRST_LENGTH};
}

void ranges_close(ranges *from)
{
    if (from->connection >= 0)
        close(from->connection);
    from->connection = -1;
}

/* Returns 0 if the range has ended or broken off. */
static int64_t receive(const ranges *from, uint64_t offset, void *buffer, size_t size)
{
    if (from->connection < 0 || offset == from->range.end)
        return 0;
    size = (size_t)MIN(size, from->range.end - offset);
    ssize_t got;
    while ((got = read(from->connection, buffer, size)) < 0 && errno == EINTR)
        continue;
    return MAX(got, 0);
}

int64_t ranges_read(ranges *from, const rclone_place *place, uint64_t offset, void *buffer,
                    size_t size)
{
    int64_t got = receive(from, offset, buffer, size);
    const http_range before = from->range;
    if (got || (before.size && offset == before.size))
        return got;
    ranges_close(from);
    from->connection =
        server_ask(from->server, place, offset, MAX(from->length, size), &from->range);
    from->length = MIN(from->length * GROWTH, LONGEST);
    if (from->connection < 0)
        return RANGES_FAILED;
    /* Parts of two versions would look like one damaged file. */
    if (before.size &&
        (before.size != from->range.size || !g_str_equal(before.modified, from->range.modified)))
        return RANGES_CHANGED;
    got = receive(from, offset, buffer, size);
    return got ? got : RANGES_FAILED;
}
