/* Input: the head of an answer from rclone's server. A range that passes lies within its object,
 * and reads the same once printed. As the name of an object, the input adds no line to a request.
 */
#include "rclone/http.h"

#include <inttypes.h>

#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *name = g_strndup((const char *)data, size);
    g_autofree char *request = tn_http_request(name, "dTpw", 0, 1);
    REQUIRE_EQUAL(request + 4 + strcspn(request + 4, " \r\n?#"),
                  " HTTP/1.0\r\nAuthorization: Basic dTpw\r\nRange: bytes=0-0\r\n\r\n");

    tn_http_answer range, again;
    if (!tn_http_parse((const char *)data, size, &range) || !range.end)
        return 0;
    REQUIRE(range.start < range.end && range.end <= range.size && range.size <= INT64_MAX);
    REQUIRE(!*range.modified || strlen(range.modified) == sizeof range.modified - 1);
    g_autofree char *head = g_strdup_printf("HTTP/1.0 206 \r\nContent-Range: bytes %" PRIu64
                                            "-%" PRIu64 "/%" PRIu64 "\r\n\r\n",
                                            range.start, range.end - 1, range.size);
    REQUIRE(tn_http_parse(head, strlen(head), &again));
    REQUIRE(again.start == range.start && again.end == range.end && again.size == range.size);
    return 0;
}
