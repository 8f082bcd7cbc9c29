#include "container/container.h"

#include "base/extensions.h"
#include "base/path.h"
#include "base/text.h"

extern const tn_container tn_tfrecord, tn_parquet, tn_riegeli, tn_array_record;
static const tn_container *const containers[] = {&tn_tfrecord, &tn_parquet, &tn_riegeli,
                                                 &tn_array_record};
static const tn_codec *const codecs[] = {&tn_gzip, &tn_zlib};

enum { SNIFFED = 512 };

const tn_container *tn_container_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(containers); i++) {
        if (g_strv_contains(containers[i]->extensions, name))
            return containers[i];
    }
    return NULL;
}

const tn_container *tn_container_of_path(const char *path, bool *is_data)
{
    g_autofree char *name = g_ascii_strdown(tn_path_name(path), -1);
    bool compressed = false;
    /* The last extension decides, as x.tfrecord.idx is no TFRecord. Shard numbers don't count. */
    for (char *dot; (dot = strrchr(name, '.')); *dot = '\0') {
        char *word = dot + 1;
        size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz_");
        *is_data = tn_extension_roles(word) & TN_DATA;
        if (!length)
            continue;
        word[length - (word[length - 1] == '_')] = '\0';
        if (!(tn_extension_roles(word) & TN_COMPRESSED)) {
            const tn_container *container = tn_container_named(word);
            *is_data |= container != NULL;
            return compressed && container != &tn_tfrecord ? NULL : container;
        }
        compressed = true;
    }
    *is_data = false;
    return NULL;
}

static const tn_container *sniff(tn_stream *stream)
{
    const guchar *bytes;
    size_t length = tn_peek(stream, SNIFFED, &bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(containers); i++) {
        if (containers[i]->starts && containers[i]->starts(bytes, length))
            return containers[i];
    }
    return NULL;
}

static void unwrap(tn_stream *stream)
{
    const guchar *bytes;
    size_t length = tn_peek(stream, SNIFFED, &bytes);
    for (size_t i = 0; !stream->codec && i < G_N_ELEMENTS(codecs); i++) {
        if (codecs[i]->starts(bytes, length))
            tn_stream_decode(stream, codecs[i]);
    }
}

tn_verdict tn_verify(tn_stream *stream, const tn_container **container)
{
    /* A record's length can look like the mark of a compression, so its checksum decides first. */
    if ((!*container || *container == &tn_tfrecord) && !sniff(stream))
        unwrap(stream);
    if (!*container && !(*container = sniff(stream)))
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    tn_verdict verdict = (*container)->verify(stream);
    if (verdict.is != TN_CORRUPT && stream->flow == TN_GARBLED)
        return (tn_verdict){TN_CORRUPT, stream->codec->damaged, verdict.offset, verdict.examples};
    if (verdict.is == TN_WHOLE && stream->flow == TN_CUT)
        return (tn_verdict){TN_TRUNCATED,
                            stream->codec ? "the compressed stream ends too soon"
                                          : "the file shrank while it was read",
                            stream->offset, verdict.examples};
    return verdict;
}
