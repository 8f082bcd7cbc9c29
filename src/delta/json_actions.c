/* A commit, or a checkpoint in JSON: each line is an action. */
#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "delta/actions.h"

typedef bool (*line_taker)(void *data, const GString *line, tfdsname_error **error);

/* One commit may list a whole table, with statistics, so only a line of it is held at a time. */
static bool read_lines(tn_store *store, const char *path, line_taker take, void *data,
                       tfdsname_error **error)
{
    g_auto(tn_reader) reader = {.fd = -1};
    uint64_t size;
    if (!tn_reader_open_small(&reader, store, path, TN_MAX_MANIFEST, &size, error))
        return false;
    size_t room = (size_t)MIN(size + 1, 128 * TN_KIB);
    g_autofree char *piece = g_malloc(room + 1);
    g_autoptr(GString) line = g_string_new(NULL);
    uint64_t number = 0;
    bool has_action = false;
    for (bool is_last = false; !is_last;) {
        int64_t got = tn_reader_read(&reader, piece, room, error);
        if (got < 0)
            return false;
        if ((is_last = (size_t)got < room))
            piece[got++] = '\n';
        for (const char *at = piece, *end = piece + got; at < end;) {
            const char *newline = memchr(at, '\n', (size_t)(end - at));
            g_string_append_len(line, at, (newline ? newline : end) - at);
            if (line->len > TN_MAX_JSON)
                return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                               "a line of %s is over the limit of 64 MiB", path);
            if (!newline)
                break;
            at = newline + 1;
            number++;
            bool is_blank = strspn(line->str, " \t\r") == line->len;
            if (!is_blank && !take(data, line, error))
                return error &&
                       tn_reword(error, tfdsname_error_code(*error), "%s, action %" PRIu64 ": %p",
                                 path, number, tn_message_of(*error));
            has_action |= !is_blank;
            g_string_truncate(line, 0);
        }
    }
    return has_action || (tn_fail(error, TFDSNAME_ERROR_METADATA, "%s is empty", path) ||
                          tn_because(error, TN_NOT_ALL_THERE));
}

static bool parse_line(void *data, const GString *line, tfdsname_error **error)
{
    const tn_action_sink *sink = data;
    g_autoptr(tn_json_doc) doc = tn_json_parse(line->str, line->len, "the action", NULL, error);
    return doc && sink->take(sink->data, tn_json_root(doc), error);
}

static bool read_actions(tn_store *store, const char *path, tn_action_sink sink,
                         tfdsname_error **error)
{
    return read_lines(store, path, parse_line, &sink, error);
}

static bool count_line(void *data, const GString *line, tfdsname_error **error)
{
    uint64_t *files = data;
    *files += g_str_has_prefix(line->str + strspn(line->str, "{ \t"), "\"add\"");
    return tn_limit_logged(*files, error);
}

static bool count_files(tn_store *store, const char *path, uint64_t *files, tfdsname_error **error)
{
    return read_lines(store, path, count_line, files, error);
}

const tn_action_format tn_json_actions = {.read = read_actions, .count = count_files};
