/* What a file's name says of its container and compression. */
#include "base/extensions.h"
#include "base/path.h"
#include "base/text.h"
#include "container/container.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"

static const tn_codec *codec_named(const char *extension)
{
    for (const tn_codec *const *row = tn_codecs; *row; row++) {
        if (g_strv_contains((*row)->extensions, extension))
            return *row;
    }
    return NULL;
}

static const tn_container *candidate_for(const char *extension)
{
    for (const tn_container *const *row = tn_containers; *row; row++) {
        if ((*row)->shared.extension && tn_equal((*row)->shared.extension, extension))
            return *row;
    }
    return NULL;
}

static bool names_part(const char *extension)
{
    return g_str_has_prefix(extension, "part") && strlen(extension) > 4;
}

/* split counts from aa to yz, and goes on with zaaa. Some of those are better known as the
 * extensions of code and notes. */
static bool is_split_suffix(const char *extension)
{
    static const char *const taken[] = {"db", "js", "md", "pb", "py", "sh", "ts", NULL};
    size_t length = strlen(extension);
    return length == (*extension == 'z' ? 4 : 2) && strspn(extension, LETTERS) == length &&
           !g_strv_contains(taken, extension);
}

/* What split and its like put after the name of an archive: 001, part001, part1of2, partaa or aa.
 */
static bool names_piece(const char *extension)
{
    size_t length = strlen(extension);
    if (tn_extension_roles(extension) || codec_named(extension) || tn_container_named(extension))
        return false;
    return (length && strspn(extension, "0123456789") == length) || is_split_suffix(extension) ||
           names_part(extension);
}

tn_format tn_format_of_path(const char *path)
{
    g_autofree char *name = g_ascii_strdown(tn_path_name(path), -1);
    tn_format format = {0};
    const char *piece = NULL;
    /* The last extension decides, as x.tfrecord.idx is no TFRecord. Shard numbers don't count. */
    for (char *dot; (dot = strrchr(name, '.')); *dot = '\0') {
        char *word = dot + 1;
        if (!piece && !format.codec && !format.is_opaque && names_piece(word)) {
            piece = word;
            continue;
        }
        size_t length = tn_extension_roles(word) ? strlen(word) : strspn(word, LETTERS "_");
        if (!length)
            continue;
        word[length - (word[length - 1] == '_')] = '\0';
        const tn_codec *codec = codec_named(word);
        format.codec = format.codec ? format.codec : codec;
        format.container = tn_container_named(word);
        format.candidate = format.codec ? candidate_for(word) : NULL;
        format.is_data = format.container || format.candidate || tn_extension_roles(word) & TN_DATA;
        format.is_opaque |= tn_extension_roles(word) & TN_COMPRESSED;
        format.is_marked |= (codec && codec->has_mark) || tn_extension_roles(word) & TN_MARKED;
        if (format.container || !(codec || tn_extension_roles(word) & TN_COMPRESSED))
            break;
    }
    /* Record formats are sharded and not split, so x.tfrecord.001 and x.parquet.3 are whole files.
     */
    bool is_shard = piece && g_ascii_isdigit(*piece) && format.container &&
                    format.container->has_examples && !format.container->may_be_split;
    bool is_archive =
        format.is_data || format.codec || format.is_opaque || (piece && names_part(piece));
    format.is_piece = piece && !is_shard && is_archive;
    format.is_opaque |= format.is_piece;
    format.is_marked &= !format.is_piece;
    return format;
}

tn_emptiness tn_format_emptiness(const tn_format *format)
{
    return format->is_marked                        ? TN_EMPTY_IS_DAMAGE
           : format->container && !format->is_piece ? format->container->emptiness
                                                    : TN_EMPTY_IS_DOUBTFUL;
}
