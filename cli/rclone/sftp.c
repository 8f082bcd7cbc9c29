/* A packet is its length, a type, an id and fields. Numbers are big-endian. */
#include "rclone/sftp.h"

enum { INIT = 1, VERSION, OPEN, CLOSE, READ, STATUS = 101, HANDLE, DATA };
enum { STATUS_OK, STATUS_EOF };
enum { OUR_VERSION = 3, FOR_READING = 1 };

/* One request is under way at a time, so all have the same id. */
enum { ID = 1 };

static void add_number(GByteArray *packet, uint32_t number)
{
    number = GUINT32_TO_BE(number);
    g_byte_array_append(packet, (const guint8 *)&number, sizeof number);
}

static uint32_t number_at(const guint8 *bytes)
{
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return GUINT32_FROM_BE(number);
}

/* `rest` is the length of what the caller adds. */
static GByteArray *begin(guint8 type, uint32_t id, size_t rest)
{
    GByteArray *packet = g_byte_array_new();
    add_number(packet, (uint32_t)(1 + 4 + rest));
    g_byte_array_append(packet, &type, 1);
    add_number(packet, id);
    return packet;
}

static GByteArray *begin_about(guint8 type, const void *name, size_t length, size_t rest)
{
    GByteArray *packet = begin(type, ID, 4 + length + rest);
    add_number(packet, (uint32_t)length);
    return g_byte_array_append(packet, name, (guint)length);
}

GByteArray *sftp_init(void)
{
    return begin(INIT, OUR_VERSION, 0);
}

GByteArray *sftp_open(const char *path)
{
    GByteArray *packet = begin_about(OPEN, path, strlen(path), 4 + 4);
    add_number(packet, FOR_READING);
    add_number(packet, 0); /* no attributes */
    return packet;
}

GByteArray *sftp_read(GBytes *handle, uint64_t offset, uint32_t length)
{
    GByteArray *packet =
        begin_about(READ, g_bytes_get_data(handle, NULL), g_bytes_get_size(handle), 8 + 4);
    add_number(packet, (uint32_t)(offset >> 32));
    add_number(packet, (uint32_t)offset);
    add_number(packet, length);
    return packet;
}

GByteArray *sftp_close(GBytes *handle)
{
    return begin_about(CLOSE, g_bytes_get_data(handle, NULL), g_bytes_get_size(handle), 0);
}

sftp_reply sftp_parse(const guint8 *packet, size_t length)
{
    enum { AFTER_ID = 5, AFTER_NUMBER = 9 };
    if (length >= AFTER_ID && *packet == VERSION && number_at(packet + 1) == OUR_VERSION)
        return (sftp_reply){.kind = SFTP_VERSION};
    if (length < AFTER_NUMBER || number_at(packet + 1) != ID)
        return (sftp_reply){.kind = SFTP_FAILURE};
    uint32_t number = number_at(packet + AFTER_ID);
    if (*packet == STATUS && number <= STATUS_EOF)
        return (sftp_reply){.kind = number == STATUS_OK ? SFTP_DONE : SFTP_END_OF_FILE};
    if ((*packet != HANDLE && *packet != DATA) || !number || number != length - AFTER_NUMBER)
        return (sftp_reply){.kind = SFTP_FAILURE};
    return (sftp_reply){.kind = *packet == DATA ? SFTP_DATA : SFTP_HANDLE,
                        .bytes = packet + AFTER_NUMBER,
                        .length = number};
}
