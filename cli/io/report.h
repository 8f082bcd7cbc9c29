/* Standard error, and the exit status that follows from what was reported. */
#ifndef CLI_IO_REPORT_H
#define CLI_IO_REPORT_H

#include <glib.h>
#include <tfdsname/tfdsname.h>

enum { STATUS_YES, STATUS_NO, STATUS_USAGE, STATUS_IO };

/* The worst so far. */
int exit_status(void);
void raise_status(int status);

/* Whether a warning that is printed makes the status 1. A notice never does. */
extern bool warnings_fail;

/* The line of standard input that messages are about, or 0. */
extern uint64_t current_line;

/* Prints an error and frees it. These three give false, for `return report(error)`. */
bool report(tfdsname_error *error);
bool fail(tfdsname_code code, const char *hint, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define fail_usage(hint, ...) fail(TFDSNAME_ERROR_ARGUMENT, hint, __VA_ARGS__)

/* Prints a list of warnings or errors, or only the first of it. */
void report_one(const tfdsname_error *error);
void report_all(const tfdsname_error *list);

/* Prints a line that is neither. */
void note(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
