/* Input: a packet from rclone's SFTP server. A handle or data is the rest of that packet. */
#include "../../cli/rclone/sftp.h"

#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    sftp_reply reply = sftp_parse(data, size);
    if (reply.kind != SFTP_HANDLE && reply.kind != SFTP_DATA) {
        REQUIRE(!reply.bytes && !reply.length);
        return 0;
    }
    REQUIRE(reply.length && reply.bytes > data && reply.bytes + reply.length == data + size);
    REQUIRE(sftp_parse(data, size - 1).kind == SFTP_FAILURE);
    return 0;
}
