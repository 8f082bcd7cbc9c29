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

static const tn_container *container_for(const char *extension)
{
    for (const tn_container *const *row = tn_containers; *row; row++) {
        if (g_strv_contains((*row)->extensions, extension) ||
            g_strv_contains((*row)->rare_extensions, extension))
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
    if (tn_extension_roles(extension) || codec_named(extension) || container_for(extension))
        return false;
    return (length && strspn(extension, "0123456789") == length) || is_split_suffix(extension) ||
           names_part(extension);
}

/* Adds what one more extension says, from the last back. Gives whether that is a compression's. */
static bool add_extension(tn_format *format, const char *word)
{
    const tn_codec *codec = codec_named(word);
    const tn_container *container = container_for(word);
    const tn_container *candidate = candidate_for(word);
    unsigned roles = tn_extension_roles(word);
    bool is_usual = candidate && candidate->shared.is_usual;
    /* Only one compression is undone. */
    format->is_opaque |=
        roles & TN_COMPRESSED ||
        (codec && format->codec && (codec->is_last_resort || format->is_last_resort));
    format->codec = format->codec ? format->codec : codec;
    format->container = container;
    format->candidate = format->codec || is_usual ? candidate : NULL;
    format->is_data = container || format->candidate || roles & TN_DATA;
    format->is_marked |= (codec && codec->has_mark) || roles & TN_MARKED;
    format->is_last_resort |= is_usual || (codec && codec->is_last_resort) ||
                              (container && (container->is_last_resort ||
                                             g_strv_contains(container->rare_extensions, word)));
    return !container && (codec || roles & TN_COMPRESSED);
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
        bool is_known = tn_extension_roles(word) || codec_named(word);
        size_t length = is_known ? strlen(word) : strspn(word, LETTERS "_");
        if (!length)
            continue;
        word[length - (word[length - 1] == '_')] = '\0';
        if (!add_extension(&format, word))
            break;
    }
    /* x.tar.pq is a piece, and x.pq is not. */
    if (piece && candidate_for(piece) && !format.is_data && !format.codec) {
        format = (tn_format){0};
        add_extension(&format, g_steal_pointer(&piece));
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
    format.is_last_resort |= format.is_opaque;
    return format;
}

const tn_container *tn_container_of_pair(const char *path)
{
    for (const tn_container *const *row = tn_containers; *row; row++) {
        if ((*row)->pair.own && g_str_has_suffix(path, (*row)->pair.own))
            return *row;
    }
    return NULL;
}

char *tn_companion_path(const tn_container *container, const char *path)
{
    const char *ends[] = {container->pair.own, container->pair.companion};
    for (size_t i = 0; ends[0] && i < 2; i++) {
        if (g_str_has_suffix(path, ends[i]))
            return g_strdup_printf("%.*s%s", (int)(strlen(path) - strlen(ends[i])), path, ends[!i]);
    }
    return NULL;
}

tn_emptiness tn_format_emptiness(const tn_format *format)
{
    return format->is_marked                        ? TN_EMPTY_IS_DAMAGE
           : format->container && !format->is_piece ? format->container->emptiness
                                                    : TN_EMPTY_IS_DOUBTFUL;
}

const char *tn_format_name(const char *path)
{
    tn_format format = tn_format_of_path(path);
    const tn_container *container = format.container ? format.container : format.candidate;
    bool may_be_plain = container && container->compresses_inside && !format.is_piece;
    return container && (!format.is_opaque || may_be_plain) ? container->name : NULL;
}

const char *tn_first_choice(const char *path)
{
    return tn_format_of_path(path).is_last_resort ? NULL : tn_format_name(path);
}
