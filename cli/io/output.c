#include "io/output.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/report.h"

output out;

void out_flush(void)
{
    size_t used = out.used;
    out.used = 0;
    for (size_t done = 0; done < used;) {
        ssize_t wrote = write(STDOUT_FILENO, out.bytes + done, used - done);
        if (wrote >= 0) {
            done += (size_t)wrote;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            fail(TFDSNAME_ERROR_IO, NULL, "can't write to standard output: %s", strerror(errno));
            exit(STATUS_IO);
        }
    }
}

void out_spill(const char *text, size_t length)
{
    while (length) {
        out_flush();
        out.used = MIN(length, OUT_SIZE);
        memcpy(out.bytes, text, out.used);
        text += out.used;
        length -= out.used;
    }
}

void out_number(uint64_t number)
{
    enum { MOST_DIGITS = 20 };
    if (OUT_SIZE - out.used < MOST_DIGITS)
        out_flush();
    size_t digits = 1;
    for (uint64_t bound = 10; digits < MOST_DIGITS && number >= bound; bound *= 10)
        digits++;
    out.used += digits;
    for (char *at = out.bytes + out.used; digits--; number /= 10)
        *--at = (char)('0' + number % 10);
}

void out_format(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    out_text(text);
}

void out_path(const char *path)
{
    if (out.separator && strchr(path, out.separator)) {
        fail(TFDSNAME_ERROR_CONFLICT, "separate paths by NUL (-0)", "the path '%s' holds a newline",
             path);
        return;
    }
    out_text(path);
    out_char(out.separator);
}

void out_paths(tfdsname_paths *paths)
{
    report_all(tfdsname_paths_warnings(paths));
    for (int64_t got = 1; got;) {
        if (OUT_SIZE - out.used <= TFDSNAME_TEXT_MAX)
            out_flush();
        tfdsname_error *error = NULL;
        got = tfdsname_paths_read(paths, out.separator, out.bytes + out.used, OUT_SIZE - out.used,
                                  &error);
        if (got < 0) {
            report(error);
            break;
        }
        out.used += (size_t)got;
    }
    tfdsname_paths_free(paths);
}
