#include "io/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "io/output.h"
#include "io/terminal.h"

/* How much of a long input is shown on each side of the fault. */
enum { CONTEXT = 60 };

static int worst_status;
bool warnings_fail;
uint64_t current_line;

int exit_status(void)
{
    return worst_status;
}

void raise_status(int status)
{
    worst_status = MAX(worst_status, status);
}

static int status_of(tfdsname_code code)
{
    return code == TFDSNAME_ERROR_IO         ? STATUS_IO
           : code == TFDSNAME_ERROR_ARGUMENT ? STATUS_USAGE
                                             : STATUS_NO;
}

static bool continues_character(char byte)
{
    return ((guchar)byte & 0xc0) == 0x80;
}

static void append_caret(GString *text, const char *input, size_t offset)
{
    size_t start = offset - MIN(offset, CONTEXT);
    while (start && start < offset && continues_character(input[start]))
        start++;
    size_t end = offset + strnlen(input + offset, CONTEXT);
    for (int i = 0; i < 3 && continues_character(input[end]); i++)
        end++;
    g_autofree char *before = printable(input + start, offset - start);
    g_autofree char *after = printable(input + offset, end - offset);
    g_string_append_printf(text, "    %s%s%s%s\n    %*s%s^%s\n", start ? "..." : "", before, after,
                           input[end] ? "..." : "", (int)display_width(before) + (start ? 3 : 0),
                           "", colour(STDERR_FILENO, RED), colour(STDERR_FILENO, PLAIN));
}

static void print(const char *text)
{
    /* Results that came before this message should be seen before it. */
    out_flush();
    (void)fputs(text, stderr);
}

void report_one(const tfdsname_error *error)
{
    const char *label = "notice";
    style label_style = CYAN;
    if (!tfdsname_error_is_warning(error)) {
        label = "error";
        label_style = RED;
        raise_status(status_of(tfdsname_error_code(error)));
    } else if (!tfdsname_error_is_notice(error)) {
        label = "warning";
        label_style = YELLOW;
        raise_status(warnings_fail ? STATUS_NO : STATUS_YES);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "tfdsname: %s%s:%s ", colour(STDERR_FILENO, label_style), label,
                    colour(STDERR_FILENO, PLAIN));
    if (current_line)
        g_string_append_printf(text, "line %" PRIu64 ": ", current_line);
    const char *hint;
    g_string_append_printf(text, "%s\n",
                           tfdsname_error_message_for(error, TFDSNAME_FOR_COMMAND, &hint));
    if (tfdsname_error_input(error))
        append_caret(text, tfdsname_error_input(error), (size_t)tfdsname_error_offset(error));
    if (hint)
        g_string_append_printf(text, "  %shint:%s %s\n", colour(STDERR_FILENO, CYAN),
                               colour(STDERR_FILENO, PLAIN), hint);
    print(text->str);
}

void report_all(const tfdsname_error *list)
{
    for (; list; list = tfdsname_error_next(list))
        report_one(list);
}

bool report(tfdsname_error *error)
{
    report_all(error);
    tfdsname_error_free(error);
    return false;
}

bool fail(tfdsname_code code, const char *hint, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    return report(tfdsname_error_new(code, message, hint));
}

void note(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *safe = printable(message, strlen(message));
    g_autofree char *line = g_strconcat(safe, "\n", NULL);
    print(line);
}
