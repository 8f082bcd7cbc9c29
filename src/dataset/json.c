#include "dataset/json.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "name/case.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tokener, json_tokener_free)

static void fail_parse(json_tokener *tokener, const char *text, size_t length, const char *path,
                       tfdsname_error **error)
{
    enum json_tokener_error cause = json_tokener_get_error(tokener);
    size_t end = MIN(json_tokener_get_parse_end(tokener), length);
    size_t line = 1;
    for (size_t i = 0; i < end; i++)
        line += text[i] == '\n';
    if (g_str_has_prefix(text, "version https://git-lfs")) {
        tn_fail(error, TFDSNAME_ERROR_METADATA, "%s is a Git LFS pointer", path);
        tn_hint(error, "run git lfs pull");
    } else if (end == length && cause != json_tokener_success) {
        tn_fail(error, TFDSNAME_ERROR_METADATA, "%s %s", path,
                length ? "ends in the middle of its JSON" : "is empty");
        tn_hint(error, "copy it again");
    } else {
        tn_fail(error, TFDSNAME_ERROR_METADATA, "%s is not valid JSON at line %zu: %s", path, line,
                cause == json_tokener_success ? "expected one object"
                                              : json_tokener_error_desc(cause));
    }
}

/* json-c takes up to 100 bytes for a plain value, and hides running out of memory. So values are
 * counted first, each kind by what it costs; 64 MiB of "{}," would need 16 GiB. */
enum { OBJECT_COST = 10, LIST_COST = 3, KEY_COST = 2, BYTES_A_VALUE = 32 };

static const char *string_end(const char *quote, const char *end)
{
    const char *at = quote + 1;
    while (at < end && *at != *quote)
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at;
}

static bool check_limits(const char *text, size_t length, const char *path, tfdsname_error **error)
{
    size_t values = 0;
    int depth = 0;
    for (const char *at = text, *end = text + length; at < end; at++) {
        while (end - at > 8 && memcmp(at, "        ", 8) == 0)
            at += 8;
        if (*at == ' ' || *at == '\n')
            continue;
        if (*at == '"' || *at == '\'') { /* even strict json-c takes a key in single quotes */
            const char *start = at;
            at = string_end(start, end);
            values += (size_t)(at - start) / BYTES_A_VALUE;
        } else if (*at == ',' || *at == ':') {
            values += *at == ',' ? 1 : KEY_COST;
        } else if (*at == '}' || *at == ']') {
            depth--;
        } else if (*at == '{' || *at == '[') {
            values += 1 + (*at == '{' ? OBJECT_COST : LIST_COST);
            if (++depth > TN_MAX_JSON_DEPTH)
                return tn_fail(error, TFDSNAME_ERROR_LIMIT, "%s is nested past the limit of %d",
                               path, TN_MAX_JSON_DEPTH);
        }
        if (values > TN_MAX_JSON_VALUES)
            return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                           "%s is over the limit of 4 million values, where an object counts as 12",
                           path);
    }
    return true;
}

json_object *tn_json_parse(const char *bytes, size_t length, const char *path,
                           tfdsname_error **error)
{
    g_autofree char *converted = NULL;
    if (strncmp(bytes, "\xff\xfe", 2) == 0 || strncmp(bytes, "\xfe\xff", 2) == 0) {
        converted = tn_from_utf16(bytes, &length);
        if (!converted) {
            tn_fail(error, TFDSNAME_ERROR_METADATA, "%s starts as UTF-16, but is not", path);
            return NULL;
        }
        bytes = converted;
    } else if (strncmp(bytes, "\xef\xbb\xbf", 3) == 0) {
        bytes += 3;
        length -= 3;
    }
    if (!check_limits(bytes, length, path, error))
        return NULL;
    /* json-c counts the values inside the deepest container as one more level. */
    g_autoptr(json_tokener) tokener = json_tokener_new_ex(TN_MAX_JSON_DEPTH + 1);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    g_autoptr(json_object) root = json_tokener_parse_ex(tokener, bytes, (int)length + 1);
    if (json_object_is_type(root, json_type_object) &&
        json_tokener_get_parse_end(tokener) >= length)
        return g_steal_pointer(&root);
    fail_parse(tokener, bytes, length, path, error);
    return NULL;
}

json_object *tn_json_load(tn_store *store, const char *path, tfdsname_error **error)
{
    size_t length;
    g_autofree char *bytes = tn_store_read(store, path, TN_MAX_JSON, &length, error);
    return bytes ? tn_json_parse(bytes, length, path, error) : NULL;
}

GBytes *tn_json_bytes(json_object *root)
{
    int flags = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    char *text = g_strconcat(json_object_to_json_string_ext(root, flags), "\n", NULL);
    return g_bytes_new_take(text, strlen(text));
}

json_object *tn_json_member(json_object *object, const char *key)
{
    json_object *value = json_object_object_get(object, key);
    if (value)
        return value;
    g_autofree char *snake = g_malloc0(strlen(key) * TN_SNAKE_GROWTH + 1);
    tn_snake_write(key, strlen(key), snake);
    return json_object_object_get(object, snake);
}

const char *tn_json_text(json_object *value)
{
    const char *text =
        json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
    return text && strlen(text) == (size_t)json_object_get_string_len(value) ? text : NULL;
}

bool tn_json_count(json_object *value, uint64_t *count)
{
    if (json_object_get_type(value) == json_type_string) {
        const char *text = json_object_get_string(value);
        const char *end = tn_skip_digits(text);
        *count = end > text && end - text == json_object_get_string_len(value)
                     ? tn_number(text, end)
                     : UINT64_MAX;
    } else if (json_object_is_type(value, json_type_int)) {
        /* json-c clamps what is too large to UINT64_MAX, which fails below. */
        *count = json_object_get_int64(value) < 0 ? UINT64_MAX : json_object_get_uint64(value);
    } else {
        double real =
            json_object_is_type(value, json_type_double) ? json_object_get_double(value) : -1;
        *count = real >= 0 && real < 0x1p53 && real == (double)(uint64_t)real ? (uint64_t)real
                                                                              : UINT64_MAX;
    }
    return *count <= INT64_MAX;
}
