/* Characters and words, the same in every locale. */
#ifndef TN_BASE_TEXT_H
#define TN_BASE_TEXT_H

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* The grammars' character classes. W is a Unicode letter or number, or `_`. */
typedef enum {
    TN_WORD = 1,       /* W */
    TN_DASHED = 2,     /* W and `-` */
    TN_CONFIG = 4,     /* W, `+`, `-` and `.` */
    TN_VALUE = 8,      /* all but commas and control characters */
    TN_PRINTABLE = 16, /* all but control characters */
} tn_class;

extern const unsigned char tn_ascii_classes[256];

/* The bytes of the non-ASCII character at `at` if it is in the class, else 0. */
size_t tn_wide_character(const char *at, tn_class class);

/* Skips characters of a class. Invalid UTF-8 is in none. */
static inline const char *tn_skip(const char *at, tn_class class)
{
    for (;;) {
        while (tn_ascii_classes[(guchar)*at] & class)
            at++;
        size_t wide = (guchar)*at < 0x80 ? 0 : tn_wide_character(at, class);
        if (!wide)
            return at;
        at += wide;
    }
}

static inline bool tn_is_all(const char *text, tn_class class)
{
    return *text && !*tn_skip(text, class);
}

static inline bool tn_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* For sorting an array of strings bytewise. */
int tn_compare_texts(const void *a, const void *b);

/* The same, but x-9 comes before x-10. */
int tn_compare_numbered(const void *a, const void *b);

/* A set of texts, and a list of them. Both free theirs. */
static inline GHashTable *tn_text_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static inline GPtrArray *tn_texts_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

size_t tn_count_byte(const char *bytes, size_t length, char byte);

/* Whether a file that starts so is what Git LFS leaves in place of the data. */
bool tn_is_lfs_pointer(const char *start, size_t length);

/* A copy that is safe to show: control characters and invalid UTF-8 become \xNN. */
char *tn_escape(const char *text);

/* A copy that a shell reads as one word, quoted only if it has to be. */
char *tn_quote(const char *text);

/* "a, b, c and 7 more" */
char *tn_join_some(const GPtrArray *words, unsigned most);

static inline const char *tn_plural(guint64 count)
{
    return count == 1 ? "" : "s";
}

/* A caller's buffer, filled the way snprintf() does. */
typedef struct {
    char *bytes;
    size_t size;
    size_t length; /* of all that was put, even what did not fit */
} tn_buffer;

static inline void tn_put(tn_buffer *buffer, const char *text, size_t length)
{
    if (buffer->length < buffer->size)
        memcpy(buffer->bytes + buffer->length, text, MIN(length, buffer->size - buffer->length));
    buffer->length += length;
}

static inline size_t tn_finish(tn_buffer *buffer)
{
    if (buffer->size)
        buffer->bytes[MIN(buffer->length, buffer->size - 1)] = '\0';
    return buffer->length;
}

#endif
