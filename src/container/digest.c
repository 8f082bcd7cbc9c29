#include "container/digest.h"

#include <isa-l/crc.h>

static const struct {
    const char *prefix;
    GChecksumType type;
} hashes[] = {{"md5:", G_CHECKSUM_MD5},
              {"sha1:", G_CHECKSUM_SHA1},
              {"sha256:", G_CHECKSUM_SHA256},
              {"sha384:", G_CHECKSUM_SHA384},
              {"sha512:", G_CHECKSUM_SHA512}};

static void take(void *data, const guchar *bytes, size_t length)
{
    tn_digest *digest = data;
    digest->crc = crc32_iscsi((guchar *)bytes, (int)length, digest->crc);
    if (digest->hash)
        g_checksum_update(digest->hash, bytes, (gssize)length);
}

void tn_digest_begin(tn_digest *digest, const char *wanted, tn_stream *stream)
{
    *digest = (tn_digest){wanted, NULL, UINT32_MAX};
    for (size_t i = 0; wanted && i < G_N_ELEMENTS(hashes); i++) {
        if (g_str_has_prefix(wanted, hashes[i].prefix))
            digest->hash = g_checksum_new(hashes[i].type);
    }
    stream->tap = take;
    stream->tap_data = digest;
}

void tn_digest_clear(tn_digest *digest)
{
    g_clear_pointer(&digest->hash, g_checksum_free);
    digest->wanted = NULL;
}

bool tn_digest_end(tn_digest *digest, tn_stream *stream)
{
    tn_stream_drain(stream);
    digest->crc = ~digest->crc;
    g_autofree char *hex = digest->hash ? g_strdup(g_checksum_get_string(digest->hash))
                                        : g_strdup_printf("%08x", digest->crc);
    g_clear_pointer(&digest->hash, g_checksum_free);
    return !digest->wanted || !g_ascii_strcasecmp(strchr(digest->wanted, ':') + 1, hex);
}
