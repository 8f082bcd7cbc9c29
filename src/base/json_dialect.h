/* Finding what Python's json writes and yajl does not read: NaN and the infinities, which it
 * refuses, and lone surrogates, which it garbles. */
#ifndef TN_BASE_JSON_DIALECT_H
#define TN_BASE_JSON_DIALECT_H

#include <stdbool.h>
#include <stddef.h>

/* This many bytes tell what any oddity is. A pair of surrogates is the longest. */
enum { TN_JSON_LOOKAHEAD = 12, TN_SURROGATE_BYTES = 3 };

typedef struct {
    size_t length;      /* 0 if there is none */
    const char *word;   /* NaN, Infinity or -Infinity; or NULL */
    unsigned surrogate; /* if there is no word */
} tn_json_oddity;

/* Returns how many bytes come before the next oddity, and counts the `quotes` that start or end a
 * string up to there. Unless the text `is_last`, it also stops where too little is left to tell. */
size_t tn_json_find_oddity(const char *text, size_t length, bool is_last, size_t *quotes,
                           tn_json_oddity *oddity);

/* A lone surrogate is held as UTF-8 would encode it. The second gives 0 if none starts there. */
void tn_put_surrogate(char *to, unsigned surrogate);
unsigned tn_surrogate_at(const char *text, size_t length);

#endif
