/* Keeping the passwords of URLs out of what users are shown. */
#ifndef TN_BASE_PASSWORDS_H
#define TN_BASE_PASSWORDS_H

#include <stddef.h>

/* A copy with *** for the password of each scheme://user:password@host in a text. `offset` is NULL,
 * or a place in the text, which becomes that place in the copy. */
char *tn_hide_passwords(const char *text, size_t *offset);

#endif
