/* A kwarg's value, typed as Python's int() and float() would. */
#ifndef TN_NAME_VALUE_H
#define TN_NAME_VALUE_H

#include <tfdsname/reference.h>

/* `text` is valid UTF-8 within TFDSNAME_TEXT_MAX. Either result may be NULL. */
tfdsname_type tn_value_read(const char *text, int64_t *integer, double *real);

#endif
