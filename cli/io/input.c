#include "io/input.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "io/output.h"

enum { CHUNK = 64 * 1024, LINE_MAX_BYTES = 16 * 1024 * 1024 };

typedef struct {
    GString *text;   /* read, and not yet given out */
    GIConv utf16;    /* NULL unless the input starts with its byte order mark */
    GString *raw;    /* UTF-16 that is not yet converted */
    bool discarding; /* the rest of a line that is too long */
    item_fn *take;
    void *data;
} reader;

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

char *trimmed(char *item, size_t length)
{
    while (length && is_blank(item[length - 1]))
        item[--length] = '\0';
    while (is_blank(*item))
        item++;
    return item;
}

/* Appends up to a chunk. Gives false at the end, or after a failure. */
static bool read_chunk(GString *to)
{
    /* A program that feeds us a line at a time is waiting for the answers so far. */
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&input, 1, 0) == 0)
        out_flush();
    size_t used = to->len;
    g_string_set_size(to, used + CHUNK);
    ssize_t got;
    while ((got = read(STDIN_FILENO, to->str + used, CHUNK)) < 0 &&
           (errno == EINTR || errno == EAGAIN))
        poll(&input, 1, -1);
    if (got < 0)
        fail(TFDSNAME_ERROR_IO, NULL, "can't read standard input: %s", strerror(errno));
    g_string_truncate(to, used + (size_t)MAX(got, 0));
    return got > 0;
}

GString *whole_input(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (isatty(STDIN_FILENO))
        note("tfdsname: reading standard input; Ctrl-D ends");
    while (text->len <= LINE_MAX_BYTES && read_chunk(text))
        continue;
    if (text->len > LINE_MAX_BYTES)
        fail(TFDSNAME_ERROR_LIMIT, NULL, "standard input is over the limit of 16 MiB");
    return exit_status() == STATUS_YES ? g_steal_pointer(&text) : NULL;
}

static bool convert(reader *r, bool more)
{
    char *from = r->raw->str;
    size_t left = r->raw->len;
    size_t room = 2 * left;
    g_string_set_size(r->text, r->text->len + room);
    char *to = r->text->str + r->text->len - room;
    bool valid =
        g_iconv(r->utf16, &from, &left, &to, &room) != (gsize)-1 || (errno == EINVAL && more);
    g_string_truncate(r->text, r->text->len - room);
    g_string_erase(r->raw, 0, from - r->raw->str);
    return valid ? more
                 : fail(TFDSNAME_ERROR_SYNTAX, NULL, "standard input starts as UTF-16, but is not");
}

static void give_line(reader *r, char *line, size_t length)
{
    current_line++;
    if (out.separator) {
        while (length && line[length - 1] == '\r')
            length--;
        /* Files joined with cat have a mark at the start of each. */
        if (length >= 3 && memcmp(line, "\xef\xbb\xbf", 3) == 0) {
            line += 3;
            length -= 3;
        }
    }
    line[length] = '\0';
    if (r->discarding || length > LINE_MAX_BYTES)
        fail(TFDSNAME_ERROR_LIMIT, NULL, "this line is over the limit of 16 MiB");
    else if (out.separator && memchr(line, '\r', length))
        fail(TFDSNAME_ERROR_SYNTAX, "end lines with LF or CRLF, or use -0",
             "this line holds a carriage return");
    else if (strlen(line) != length)
        fail(TFDSNAME_ERROR_SYNTAX, "use -0 for items that are separated by NUL",
             "this line holds a NUL");
    else if (length && !(out.separator && is_blank(*line) && !line[strspn(line, " \t")]))
        r->take(line, length, r->data);
    r->discarding = false;
}

/* No separator lies before `searched`. */
static void give_lines(reader *r, size_t searched)
{
    char *line = r->text->str;
    char *end = line + r->text->len;
    char *stop = memchr(line + searched, out.separator, r->text->len - searched);
    for (; stop; stop = memchr(line, out.separator, (size_t)(end - line))) {
        give_line(r, line, (size_t)(stop - line));
        line = stop + 1;
    }
    r->discarding |= end - line > LINE_MAX_BYTES + CHUNK;
    g_string_erase(r->text, 0, r->discarding ? -1 : line - r->text->str);
}

void for_each_line(item_fn *take, void *data)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) raw = g_string_new(NULL);
    reader r = {.text = text, .raw = raw, .take = take, .data = data};
    if (isatty(STDIN_FILENO))
        note("tfdsname: reading one item a line; Ctrl-D ends");
    bool more = read_chunk(text);
    if (out.separator &&
        (g_str_has_prefix(text->str, "\xff\xfe") || g_str_has_prefix(text->str, "\xfe\xff"))) {
        r.utf16 = g_iconv_open("UTF-8", "UTF-16");
        g_string_append_len(raw, text->str, (gssize)text->len);
        g_string_truncate(text, 0);
        more = convert(&r, more);
    }
    give_lines(&r, 0);
    while (more) {
        size_t searched = text->len;
        more = r.utf16 ? convert(&r, read_chunk(raw)) : read_chunk(text);
        give_lines(&r, searched);
    }
    if (text->len || r.discarding)
        give_line(&r, text->str, text->len);
    if (r.utf16)
        g_iconv_close(r.utf16);
    current_line = 0;
}

void for_each_item(const arguments *args, int first, item_fn *take, void *data)
{
    if (first == args->operand_count)
        for_each_line(take, data);
    for (int i = first; i < args->operand_count; i++) {
        if (strcmp(args->operands[i], "-") == 0)
            for_each_line(take, data);
        else
            take(args->operands[i], strlen(args->operands[i]), data);
    }
}
