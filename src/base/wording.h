/* A line for the user, in the words of each audience.
 *
 * Its format is printf's, with two additions. A name in braces, such as {manifest}, is a term of
 * terms.c. %p quotes another tn_wording. Terms are sought in the format alone, and never in its
 * arguments, so the user's own text stays as it is. */
#ifndef TN_BASE_WORDING_H
#define TN_BASE_WORDING_H

#include <glib.h>
#include <tfdsname/error.h>

/* A form for each audience; and then for each again, where the line is about a source of a mix. */
enum { TN_AUDIENCES = TFDSNAME_FOR_PYTHON + 1, TN_FORMS = 2 * TN_AUDIENCES };

typedef struct {
    const char *name;
    const char *words[TN_AUDIENCES];
    const char *in_mix; /* what a source of a mix calls it, or NULL */
} tn_user_term;

/* The term with that name, or NULL. */
const tn_user_term *tn_user_term_named(const char *name, size_t length);

/* All zeros are no line. */
typedef struct {
    unsigned count; /* of the forms that are stored, which repeat to make up the others */
    char *forms[TN_FORMS];
} tn_wording;

/* Both escape control characters, and hide the passwords of URLs. */
tn_wording tn_phrase(const char *format, ...) G_GNUC_PRINTF(1, 2);
tn_wording tn_vphrase(const char *format, va_list args) G_GNUC_PRINTF(1, 0);

void tn_wording_clear(tn_wording *wording);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_wording, tn_wording_clear)

/* NULL for no line. */
const char *tn_wording_for(const tn_wording *wording, tfdsname_audience audience);

/* Makes it name the keys of a mix's source, where those stand for its terms. */
void tn_wording_in_mix(tn_wording *wording);

#endif
