#include "io/output.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/report.h"
#include "io/terminal.h"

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
            const char *reason = strerror(errno);
            (void)fprintf(stderr, "tfdsname: %serror:%s can't write to standard output: %s\n",
                          colour(STDERR_FILENO, RED), colour(STDERR_FILENO, PLAIN), reason);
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

void out_escaped(const char *text, size_t length)
{
    g_autofree char *safe = printable(text, length);
    out_text(safe);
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
