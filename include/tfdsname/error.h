/* Errors and warnings. */
#ifndef TFDSNAME_ERROR_H
#define TFDSNAME_ERROR_H

#include <tfdsname/common.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_error tfdsname_error;

/* The numbers never change. Other headers leave off the prefix, as in "fails with SYNTAX". */
typedef enum tfdsname_code {
    TFDSNAME_ERROR_SYNTAX = 1,       /* text that tfdsname-grammar(7) does not allow */
    TFDSNAME_ERROR_RANGE = 2,        /* an index or bound outside its count */
    TFDSNAME_ERROR_LIMIT = 3,        /* input past one of tfdsname-limits(7) */
    TFDSNAME_ERROR_UNSET = 4,        /* a part or variable that is needed has no value */
    TFDSNAME_ERROR_ARGUMENT = 5,     /* a call that makes no sense */
    TFDSNAME_ERROR_NOT_FOUND = 6,    /* no such dataset, split, format or file */
    TFDSNAME_ERROR_CONFLICT = 7,     /* two answers, or two requests that disagree */
    TFDSNAME_ERROR_METADATA = 8,     /* a metadata file is wrong, or lacks what is needed */
    TFDSNAME_ERROR_IO = 9,           /* a place could not be read or written */
    TFDSNAME_ERROR_CANCELLED = 10,   /* the caller's progress or write function said to stop */
    TFDSNAME_ERROR_INTERRUPTED = 11, /* the dataset is in the middle of a rename */
    TFDSNAME_ERROR_DAMAGED = 12,     /* a shard that had to be read is cut or corrupt */
    TFDSNAME_ERROR_TRANSIENT = 13,   /* only from a storage callback: try again. Since 0.4. */

    TFDSNAME_WARNING_IGNORED = 100,     /* something given had no effect */
    TFDSNAME_WARNING_PASSED_OVER = 101, /* a higher version lacks metadata, or is a broken link */
    TFDSNAME_WARNING_NOTATION = 102,    /* a pattern does not expand to its template's paths */
    TFDSNAME_WARNING_EMPTY = 103,       /* the selection, or this worker's share, is empty */
    TFDSNAME_WARNING_LOST_SIGN = 104,   /* unused since 0.4 */
    TFDSNAME_WARNING_CUT_SHARD = 105,   /* the files hold more examples than were selected */
    TFDSNAME_WARNING_DROPPED = 106,     /* a remainder is in no worker's share */
    TFDSNAME_WARNING_DATA_DIR = 107,    /* a data dir holds no dataset, or seems a level off */
    TFDSNAME_WARNING_PARTIAL_SET = 108, /* the files to check are only part of their set */
    TFDSNAME_WARNING_NO_DEFAULT = 109,  /* a rename leaves the old name without a default config */
    TFDSNAME_WARNING_AMBIGUOUS = 110,   /* the text could also mean something else */
    TFDSNAME_WARNING_BLOCKED = 111,     /* the metadata says that TFDS refuses the dataset */
    TFDSNAME_WARNING_BROKEN_LINK = 112, /* a symlink leads nowhere, or will after an undo */
    TFDSNAME_WARNING_LAUNCHER = 113,    /* unused since 0.4 */
    TFDSNAME_WARNING_UNVERIFIED = 114,  /* a check could not judge some files' contents */
    TFDSNAME_WARNING_GAP = 115,         /* the numbers of loose shards skip some */
    TFDSNAME_WARNING_REPEATED = 116,    /* padding makes some examples come twice */
    TFDSNAME_WARNING_UNREAD = 117,      /* a check left digests or other evidence unused */
    TFDSNAME_WARNING_LEFT_OUT = 118,    /* some files or tokens are in no index or example */
    TFDSNAME_WARNING_CHANGED = 119,     /* a new index differs from the one that it replaced */
    TFDSNAME_WARNING_TABLE = 120, /* a table's files may hold deleted rows, or other columns */
    TFDSNAME_WARNING_SLOW = 121   /* a mix shuffles an object store's files without lanes */
} tfdsname_code;

tfdsname_code tfdsname_error_code(const tfdsname_error *error);

/* Some lists of warnings also hold errors that did not stop the call. */
bool tfdsname_error_is_warning(const tfdsname_error *error);

/* Whether a warning only says what was done or left undone, and casts no doubt on the data:
 * UNVERIFIED, UNREAD and CHANGED. A strict check fails on every other warning. Since 0.4. */
bool tfdsname_error_is_notice(const tfdsname_error *error);

/* One line of UTF-8 that names the cause, with control characters escaped. Here, in the hint and
 * in the input, a URL's password is ***. */
const char *tfdsname_error_message(const tfdsname_error *error);

/* One line on what to do next, or NULL. */
const char *tfdsname_error_hint(const tfdsname_error *error);

/* Whose words a message uses for the options and operations that it names. Since 0.3. */
typedef enum tfdsname_audience {
    TFDSNAME_FOR_C,       /* these headers' functions; all calls without an audience use this */
    TFDSNAME_FOR_COMMAND, /* the flags and commands of tfdsname(1) */
    TFDSNAME_FOR_PYTHON   /* the keyword arguments and functions of tfdsname-python(7) */
} tfdsname_audience;

/* The message in an audience's words, or in C's for an unknown audience. Unless `hint` is NULL, it
 * gets the hint in those words, or NULL. Both live as long as the error. Since 0.3. */
const char *tfdsname_error_message_for(const tfdsname_error *error, tfdsname_audience audience,
                                       const char **hint);

/* The text at fault, and the byte offset in it; or NULL and TFDSNAME_UNKNOWN. */
const char *tfdsname_error_input(const tfdsname_error *error);
uint64_t tfdsname_error_offset(const tfdsname_error *error);

/* Warnings come as a list: the one after this, or NULL. */
const tfdsname_error *tfdsname_error_next(const tfdsname_error *warning);

/* Makes an error for a callback to fail with. Both texts are copied; `hint` may be NULL. */
tfdsname_error *tfdsname_error_new(tfdsname_code code, const char *message, const char *hint);

/* Frees an error, or a whole list of warnings. */
void tfdsname_error_free(tfdsname_error *error);

TFDSNAME_END_DECLS

#endif
