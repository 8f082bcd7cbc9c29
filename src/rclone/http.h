/* The little of HTTP that it takes to ask rclone's server for a range of an object. */
#ifndef TN_RCLONE_HTTP_H
#define TN_RCLONE_HTTP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What the head of an answer says of an object, and of the bytes that follow. */
typedef struct {
    uint64_t start, end; /* start < end <= size; or both are 0, in the answer to HEAD */
    uint64_t size;       /* of the whole object */
    char modified[20];   /* as "2001-09-09 01:46:40", or empty */
} tn_http_answer;

/* A GET of up to `length` bytes of `target`, or with a length of 0 a HEAD. `login` is in base64. */
char *tn_http_request(const char *target, const char *login, uint64_t start, uint64_t length);

/* `head` ends with its empty line. Gives false for every answer but an object or a range of one. */
bool tn_http_parse(const char *head, size_t length, tn_http_answer *answer);

#endif
