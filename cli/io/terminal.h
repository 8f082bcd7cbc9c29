/* Text for people. */
#ifndef CLI_IO_TERMINAL_H
#define CLI_IO_TERMINAL_H

#include <stddef.h>
#include <stdint.h>

typedef enum { PLAIN, BOLD, RED, YELLOW, CYAN } style;

/* The escape sequence for a style; "" unless `fd` is a terminal that wants colour. */
const char *colour(int fd, style which);

/* A copy with control characters and invalid UTF-8 escaped. */
char *printable(const char *text, size_t length);

/* The columns that printable text takes. */
size_t display_width(const char *text);

/* 1,281,167 and 155.8 GiB. The caller frees both. */
char *readable_count(uint64_t count);
char *readable_size(uint64_t bytes);

#endif
