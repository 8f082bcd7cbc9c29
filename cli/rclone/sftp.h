/* The packets of SFTP version 3 that it takes to read a file. */
#ifndef CLI_RCLONE_SFTP_H
#define CLI_RCLONE_SFTP_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* rclone gives no more than this for one request. */
enum { SFTP_MOST_DATA = 32 * 1024 };

GByteArray *sftp_init(void);
GByteArray *sftp_open(const char *path);
GByteArray *sftp_read(GBytes *handle, uint64_t offset, uint32_t length);
GByteArray *sftp_close(GBytes *handle);

typedef struct {
    enum { SFTP_FAILURE, SFTP_VERSION, SFTP_DONE, SFTP_END_OF_FILE, SFTP_HANDLE, SFTP_DATA } kind;
    const guint8 *bytes; /* of a handle or data; points into the packet */
    size_t length;
} sftp_reply;

/* `packet` is what follows the four bytes of its length. A malformed one is SFTP_FAILURE. */
sftp_reply sftp_parse(const guint8 *packet, size_t length);

#endif
