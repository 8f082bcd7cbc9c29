/* The little of HTTP that it takes to ask rclone's server for a range of an object. */
#ifndef CLI_RCLONE_HTTP_H
#define CLI_RCLONE_HTTP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What the head of an answer says of the bytes that follow it. */
typedef struct {
    uint64_t start, end; /* start < end <= size */
    uint64_t size;       /* of the whole object */
    char modified[40];   /* its date as text, which may be empty */
} http_range;

/* The request for up to `length` bytes of the object at `path` below the remote `root`. */
char *http_request(const char *root, const char *path, uint64_t start, uint64_t length);

/* `head` ends with its empty line. Gives false for every answer but a range of an object. */
bool http_parse_range(const char *head, size_t length, http_range *range);

#endif
