/* The words of a file's or a directory's name. Dashes, dots and underscores part them. */
#ifndef TN_FILENAMES_WORDS_H
#define TN_FILENAMES_WORDS_H

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *start;
    size_t length;
    enum { TN_TEXT_WORD, TN_NUMBER_WORD, TN_RANDOM_WORD } kind; /* a date is a number */
} tn_word;

/* Moves to the next word before `end`. It starts as {name}. A UUID is one word. */
bool tn_next_name_word(tn_word *word, const char *end);

/* Where the extensions of a format and a compression start that end a name; or its end. */
const char *tn_format_ending(const char *name);

/* What is equal for names that differ only in numbers, dates, UUIDs, hashes or that ending. */
void tn_append_shape(GString *shape, const char *name, const char *end);

/* Whether a name has a UUID or a hash. */
bool tn_has_random_word(const char *name);

#endif
