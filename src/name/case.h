/* Snake case, as TFDS computes it with Python. */
#ifndef TN_NAME_CASE_H
#define TN_NAME_CASE_H

#include <stddef.h>

/* No character grows to more than twice its bytes. */
#define TN_SNAKE_GROWTH 2

/* Writes valid UTF-8 in snake case, without a NUL, and returns the end of what it wrote. */
char *tn_snake_write(const char *text, size_t length, char *out);

#endif
