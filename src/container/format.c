/* What a file's name says of its container and compression. */
#include "base/extensions.h"
#include "base/path.h"
#include "base/text.h"
#include "container/container.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"

/* What the tables say of one extension. */
typedef struct {
    char text[16];
    const tn_codec *codec;
    const tn_container *container;
    const tn_container *candidate; /* that shares it with other formats */
    unsigned roles;
    bool is_possible; /* for some format */
} meaning;

static void look_up(meaning *found)
{
    found->roles = tn_extension_roles(found->text);
    for (const tn_codec *const *row = tn_codecs; !found->codec && *row; row++)
        found->codec = g_strv_contains((*row)->extensions, found->text) ? *row : NULL;
    for (const tn_container *const *row = tn_containers; *row; row++) {
        if (!found->container && g_strv_contains((*row)->extensions, found->text))
            found->container = *row;
        found->is_possible |= g_strv_contains((*row)->possible_extensions, found->text);
        if (!found->candidate && tn_equal((*row)->shared.extension, found->text))
            found->candidate = *row;
    }
}

/* The files of a dataset share a few extensions, so each thread remembers the latest. */
static meaning meaning_of(const char *text, size_t length)
{
    static _Thread_local meaning recent[16];
    meaning key = {0};
    if (!length || length >= sizeof key.text)
        return key;
    for (size_t i = 0; i < length; i++)
        key.text[i] = g_ascii_tolower(text[i]);
    meaning *slot = &recent[(length + 3 * (guchar)key.text[0]) % G_N_ELEMENTS(recent)];
    if (memcmp(slot->text, key.text, sizeof key.text) != 0) {
        look_up(&key);
        *slot = key;
    }
    return *slot;
}

bool tn_is_format_extension(const char *text, size_t length)
{
    meaning is = meaning_of(text, length);
    return is.codec || is.container || is.candidate || is.is_possible ||
           is.roles & (TN_DATA | TN_COMPRESSED);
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
    meaning is = meaning_of(extension, length);
    if (is.roles || is.codec || is.container)
        return false;
    return (length && strspn(extension, "0123456789") == length) || is_split_suffix(extension) ||
           names_part(extension);
}

/* Adds what one more extension says, from the last back. Gives whether that is a compression's. */
static bool add_extension(tn_format *format, const char *word)
{
    meaning is = meaning_of(word, strlen(word));
    const tn_codec *codec = is.codec;
    const tn_container *container = is.container;
    const tn_container *candidate = is.candidate;
    unsigned roles = is.roles;
    bool is_usual = candidate && candidate->shared.is_usual;
    /* Only one compression is undone. */
    format->is_opaque |=
        roles & TN_COMPRESSED || (codec && format->codec && codec != format->codec);
    format->codec = format->codec ? format->codec : codec;
    format->container = container;
    format->candidate = format->codec || is_usual ? candidate : NULL;
    format->shared_extension = candidate ? candidate->shared.extension : NULL;
    format->is_data = container || format->candidate || roles & TN_DATA;
    format->is_marked |= (codec && codec->has_mark) || roles & TN_MARKED;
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
        meaning is = meaning_of(word, strlen(word));
        bool is_known = is.roles || is.codec;
        size_t length = is_known ? strlen(word) : strspn(word, LETTERS "_");
        if (!length)
            continue;
        word[length - (word[length - 1] == '_')] = '\0';
        if (!add_extension(&format, word))
            break;
    }
    /* x.tar.pq is a piece, and x.pq is not. */
    if (piece && meaning_of(piece, strlen(piece)).candidate && !format.is_data && !format.codec) {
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

bool tn_has_possible_extension(const tn_container *container, const char *path)
{
    g_autofree char *name = g_ascii_strdown(tn_path_name(path), -1);
    for (char *dot; (dot = strrchr(name, '.')); *dot = '\0') {
        meaning is = meaning_of(dot + 1, strlen(dot + 1));
        if (!is.codec && !(is.roles & TN_COMPRESSED))
            return g_strv_contains(container->possible_extensions, dot + 1);
    }
    return false;
}

static bool may_show(const tn_container *container, const tn_format *format)
{
    return container->shared.is_shown && format->shared_extension && !format->is_opaque &&
           tn_equal(container->shared.extension, format->shared_extension);
}

bool tn_may_identify(const tn_format *format)
{
    for (const tn_container *const *row = tn_containers; format->shared_extension && *row; row++) {
        if (may_show(*row, format))
            return true;
    }
    return false;
}

const tn_container *tn_identify(tn_stream *stream, const tn_format *format)
{
    for (const tn_container *const *row = tn_containers; format->shared_extension && *row; row++) {
        if (may_show(*row, format) && (*row)->shared.is_shown(stream))
            return *row;
    }
    return NULL;
}

tn_emptiness tn_format_emptiness(const tn_format *format)
{
    return format->is_marked                        ? TN_EMPTY_IS_DAMAGE
           : format->container && !format->is_piece ? format->container->emptiness
                                                    : TN_EMPTY_IS_DOUBTFUL;
}

const char *tn_name_of_format(const tn_format *format)
{
    const tn_container *container = format->container ? format->container : format->candidate;
    bool may_be_plain = container && container->compresses_inside && !format->is_piece;
    return container && (!format->is_opaque || may_be_plain) ? container->name : NULL;
}

const char *tn_format_name(const char *path)
{
    tn_format format = tn_format_of_path(path);
    return tn_name_of_format(&format);
}
