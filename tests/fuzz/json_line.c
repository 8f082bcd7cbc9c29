/* Input: lines. Each is judged whole, in pieces after other lines, and by the parser of metadata.
 */
#include "base/json_line.h"
#include "base/json.h"
#include "support.h"

static bool is_value(tn_json_line *line, const uint8_t *text, size_t length, size_t piece)
{
    for (size_t at = 0; at < length; at += piece)
        tn_json_line_feed(line, text + at, MIN(piece, length - at));
    return tn_json_line_end(line) == TN_LINE_IS_VALUE;
}

static void try_line(tn_json_line *used, const uint8_t *text, size_t length)
{
    g_autoptr(tn_json_line) strict = tn_json_line_new(true);
    g_autoptr(tn_json_line) lenient = tn_json_line_new(false);
    bool is_strictly = is_value(strict, text, length, length);
    bool is_leniently = is_value(lenient, text, length, length);
    REQUIRE(is_value(used, text, length, 1 + length % 5) == is_strictly);
    REQUIRE(is_strictly == (is_leniently && g_utf8_validate_len((const char *)text, length, NULL) &&
                            !memchr(text, '\v', length) && !memchr(text, '\f', length)));

    g_autoptr(tfdsname_error) error = NULL;
    g_autoptr(tn_json_doc) doc = tn_json_begin("x", NULL);
    /* Without the line end, yajl overlooks a string that starts after the value and never ends. */
    bool parses = tn_json_feed(doc, (const char *)text, length, &error) &&
                  tn_json_feed(doc, "\n", 1, &error) && tn_json_end_any(doc, &error);
    REQUIRE(parses == is_leniently ||
            (error && tfdsname_error_code(error) == TFDSNAME_ERROR_LIMIT));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(tn_json_line) used = tn_json_line_new(true);
    for (size_t at = 0, length; at < size; at += length + 1) {
        const uint8_t *end = memchr(data + at, '\n', size - at);
        length = end ? (size_t)(end - data) - at : size - at;
        try_line(used, data + at, length);
    }
    return 0;
}
