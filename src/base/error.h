/* Making errors and warnings. Every `error` argument may be NULL. Formats are wording.h's. */
#ifndef TN_BASE_ERROR_H
#define TN_BASE_ERROR_H

#include <glib.h>
#include <tfdsname/error.h>

#include "base/wording.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_error, tfdsname_error_free)

/* Only for the macros below, whose `false` the compiler and the analyzer can see. */
void tn_error_set(tfdsname_error **error, tfdsname_code code, const char *input, size_t offset,
                  const char *format, ...) G_GNUC_PRINTF(5, 6);

static inline bool tn_false(void)
{
    return false;
}

/* Both store an error and give false. */
#define tn_fail(error, code, ...) (tn_error_set(error, code, NULL, 0, __VA_ARGS__), tn_false())
#define tn_fail_at(error, ...) (tn_error_set(error, __VA_ARGS__), tn_false())

/* Fails with SYNTAX: "<context> can't hold <the character at offset>". */
bool tn_fail_character(tfdsname_error **error, const char *input, size_t offset,
                       const char *context);

/* Fails with IO: "can't <verb> <path>: <errno's text>". */
bool tn_fail_errno(tfdsname_error **error, const char *verb, const char *path);

/* Fails with LIMIT, as what a file holds could not be allocated. */
static inline bool tn_fail_memory(tfdsname_error **error, const char *path)
{
    return tn_fail(error, TFDSNAME_ERROR_LIMIT, "%s is over the limit of this process's memory",
                   path);
}

/* Fails with LIMIT if `length` is past TFDSNAME_TEXT_MAX. `what` is a noun. */
bool tn_limit_length(size_t length, const char *what, tfdsname_error **error);

/* These edit the error that was just stored. The first two give false. */
bool tn_hint(tfdsname_error **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool tn_reword(tfdsname_error **error, tfdsname_code code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* What code may ask of an error beside its code, so that no message or hint steers it. */
typedef enum {
    TN_NO_REASON,
    TN_NOT_ALL_THERE, /* the file is empty, ends early, or is a Git LFS pointer */
    TN_FORBIDDEN,     /* permission is denied */
    TN_UNSUPPORTED,   /* the file may be sound, but uses what we can't decode */
} tn_reason;

bool tn_because(tfdsname_error **error, tn_reason reason);
tn_reason tn_reason_of(const tfdsname_error *error); /* which may be NULL */

/* Sets the hint "did you mean ...", which is worth more than any other. */
bool tn_guess(tfdsname_error **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool tn_has_guess(const tfdsname_error *error);

/* Gives an error the hint of another, if that has one. */
bool tn_copy_hint(tfdsname_error **error, const tfdsname_error *from);

/* For %p, which keeps every audience's words. The second is NULL if there is no hint. */
const tn_wording *tn_message_of(const tfdsname_error *error);
const tn_wording *tn_hint_of(const tfdsname_error *error);

/* A new error with the same code, message and hint. */
tfdsname_error *tn_error_repeat(const tfdsname_error *error);

/* For an error or warnings about a source of a mix, whose options are keys of the description. */
void tn_name_mix_keys(tfdsname_error *list);

/* Moves `*from` into `*error`, and gives false. */
bool tn_pass(tfdsname_error **error, tfdsname_error **from);

/* Adds to the end of a list, and returns the place of the new warning for tn_hint(). */
tfdsname_error **tn_warn(tfdsname_error **list, tfdsname_code code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The NULL that ends a list, where another error can be stored. */
tfdsname_error **tn_list_end(tfdsname_error **list);

/* Whether a list of warnings holds an error too. */
bool tn_has_error(const tfdsname_error *list);
/* As tn_pass(), from the first error of such a list on. */
bool tn_pass_error(tfdsname_error **error, tfdsname_error **list);

#endif
