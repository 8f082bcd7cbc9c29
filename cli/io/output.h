/* Standard output, buffered. A failed write ends the program with status 3. */
#ifndef CLI_IO_OUTPUT_H
#define CLI_IO_OUTPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { OUT_SIZE = 128 * 1024 };

typedef struct {
    char separator; /* what ends an item: a newline, or NUL with -0 */
    bool is_terminal;
    size_t used;
    char bytes[OUT_SIZE];
} output;

extern output out;

void out_flush(void);
void out_spill(const char *text, size_t length);

static inline void out_bytes(const char *text, size_t length)
{
    if (length > OUT_SIZE - out.used) {
        out_spill(text, length);
        return;
    }
    memcpy(out.bytes + out.used, text, length);
    out.used += length;
}

static inline void out_char(char c)
{
    if (out.used == OUT_SIZE)
        out_flush();
    out.bytes[out.used++] = c;
}

static inline void out_text(const char *text)
{
    out_bytes(text, strlen(text));
}

void out_escaped(const char *text, size_t length);

/* Text from outside the program, such as a path. A terminal gets its control characters escaped. */
static inline void out_name(const char *text, size_t length)
{
    if (out.is_terminal)
        out_escaped(text, length);
    else
        out_bytes(text, length);
}

void out_number(uint64_t number);
void out_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
