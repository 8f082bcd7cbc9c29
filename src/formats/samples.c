#include "formats/samples.h"

#include <stdint.h>
#include <string.h>

/* Names are kept as hashes, and only so many, so that an archive of any size takes little memory.
 * Where samples are scattered, the early ones are too. */
enum { MAX_REMEMBERED = 65536, MAX_SUFFIXES = 64 };

static const char repeats_name[] = "a sample has two files of one name, which WebDataset refuses; "
                                   "pack it again with a key for each sample";

struct tn_samples {
    GString *key;      /* of the latest sample */
    GHashTable *parts; /* the suffixes in that */
    GHashTable *keys;  /* of the first samples */
    uint64_t count;
    uint64_t files;
    uint64_t dotted; /* files whose suffix has a dot of its own, as x.1.jpg */
    uint64_t alike;  /* those among them whose last extension their sample had already */
    struct {
        uint64_t hash, files;
    } suffixes[MAX_SUFFIXES];
    bool has_repeat;
    bool is_scattered;
};

tn_samples *tn_samples_new(void)
{
    tn_samples *samples = g_new0(tn_samples, 1);
    samples->key = g_string_new(NULL);
    samples->parts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    samples->keys = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return samples;
}

void tn_samples_free(tn_samples *samples)
{
    g_string_free(samples->key, TRUE);
    g_hash_table_unref(samples->parts);
    g_hash_table_unref(samples->keys);
    g_free(samples);
}

/* WebDataset skips what matches __[^/]*__($|/), and takes the key from
 * ^((?:.*[/]|)[^.]+)[.]([^/]*)$. */
size_t tn_key_length(const char *name)
{
    size_t top = name[0] == '_' && name[1] == '_' ? strcspn(name, "/") : 0;
    if (top >= 4 && name[top - 1] == '_' && name[top - 2] == '_')
        return 0;
    const char *slash = strrchr(name, '/');
    const char *dot = strchr(slash ? slash : name, '.');
    if (!dot)
        return 0;
    /* The key of a hidden file is its directory, unless that has a dot in its own name. */
    if (slash && dot == slash + 1) {
        while (slash > name && slash[-1] != '/') {
            if (*--slash == '.')
                return 0;
        }
    }
    return (size_t)(dot - name);
}

/* FNV-1a. GLib's hashes of text have 32 bits, and would collide among the keys of one shard. */
static uint64_t hash_of(const char *text, size_t length, bool in_lower_case)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (guchar)(in_lower_case ? g_ascii_tolower(text[i]) : text[i])) *
               UINT64_C(0x100000001b3);
    return hash;
}

/* Adds a hash while there is room, and says whether it was there already. */
static bool recurs(GHashTable *seen, uint64_t hash)
{
    if (g_hash_table_contains(seen, &hash))
        return true;
    if (g_hash_table_size(seen) < MAX_REMEMBERED) {
        uint64_t *kept = g_new(uint64_t, 1);
        *kept = hash;
        g_hash_table_add(seen, kept);
    }
    return false;
}

static void count_suffix(tn_samples *samples, uint64_t hash)
{
    for (size_t i = 0; i < MAX_SUFFIXES; i++) {
        if (!samples->suffixes[i].files || samples->suffixes[i].hash == hash) {
            samples->suffixes[i].hash = hash;
            samples->suffixes[i].files++;
            return;
        }
    }
}

bool tn_samples_add(tn_samples *samples, const char *name)
{
    const char *slash = strrchr(name, '/');
    /* Hidden files, such as macOS puts beside each file, say nothing of what the archive is for. */
    bool is_hidden = *(slash ? slash + 1 : name) == '.';
    samples->files += !is_hidden;
    size_t length = tn_key_length(name);
    if (!length)
        return false;
    bool is_new = length != samples->key->len || memcmp(samples->key->str, name, length) != 0;
    if (is_new) {
        g_string_append_len(g_string_truncate(samples->key, 0), name, (gssize)length);
        g_hash_table_remove_all(samples->parts);
        samples->is_scattered |= !is_hidden && recurs(samples->keys, hash_of(name, length, false));
    }
    /* WebDataset puts suffixes in lower case. */
    uint64_t suffix = hash_of(name + length, strlen(name + length), true);
    samples->has_repeat |= recurs(samples->parts, suffix);
    if (is_hidden)
        return is_new;
    count_suffix(samples, suffix);
    samples->count += is_new;
    const char *extension = strrchr(name, '.');
    if (extension != name + length) {
        samples->dotted++;
        /* Without its dot, an extension is equal to no suffix. */
        samples->alike +=
            recurs(samples->parts, hash_of(extension + 1, strlen(extension + 1), true));
    }
    return is_new;
}

static uint64_t files_with_commonest_suffix(const tn_samples *samples)
{
    uint64_t most = 0;
    for (size_t i = 0; i < MAX_SUFFIXES; i++)
        most = MAX(most, samples->suffixes[i].files);
    return most;
}

/* The suffixes of x.left.jpg and x.right.jpg recur in most samples. Those of 10.12.jpg and
 * 10.13.jpg, where the dot was meant as a part of the key, do not. Where the samples are too few to
 * show that, or huge, the number of like files in each does. */
static bool are_merged(const tn_samples *samples)
{
    enum { FEW_ALIKE = 4, MANY_ALIKE = 16, TOO_MANY_ALIKE = 1000 };
    if (samples->alike < FEW_ALIKE || 10 * samples->dotted < 9 * samples->files)
        return false;
    return 2 * files_with_commonest_suffix(samples) < samples->count ||
           samples->alike >= samples->count * (samples->count <= 2 ? MANY_ALIKE : TOO_MANY_ALIKE);
}

/* Samples have much the same parts, so in a shard nearly every file has a suffix that is about as
 * common as the commonest. In source code, where x.c and x.h lie apart too, that is rare. */
static bool is_like_shard(const tn_samples *samples)
{
    uint64_t most = files_with_commonest_suffix(samples), common = 0;
    for (size_t i = 0; i < MAX_SUFFIXES; i++)
        common += 5 * samples->suffixes[i].files >= 4 * most ? samples->suffixes[i].files : 0;
    return 10 * common >= 9 * samples->files;
}

const char *tn_samples_doubt(const tn_samples *samples)
{
    if (samples->has_repeat)
        return repeats_name;
    if (are_merged(samples))
        return "a sample's key ends at the first dot of a name, so many samples are read and "
               "counted as one; pack it again without dots in the keys";
    if (samples->is_scattered && is_like_shard(samples))
        return "the files of a sample are not adjacent, so it is read and counted as several; "
               "pack it again with tar --sort=name";
    return NULL;
}

static bool add_key(tn_example *example, const char *key, size_t length)
{
    static const char name[] = "__key__";
    tn_named_part part = {.at = sizeof name, .length = length, .is_in_texts = true, .is_key = true};
    return tn_example_add(example, &example->texts, name, sizeof name) &&
           tn_example_add(example, &example->texts, key, length) &&
           tn_example_add(example, &example->parts, &part, sizeof part);
}

bool tn_sample_add_part(tn_example *example, const char *name, size_t key_length, size_t at,
                        size_t length)
{
    if (!tn_part_count(example) && !add_key(example, name, key_length))
        return false;
    const char *suffix = name + key_length + 1;
    g_autofree char *lowered = !g_str_is_ascii(suffix) && g_utf8_validate(suffix, -1, NULL)
                                   ? g_utf8_strdown(suffix, -1)
                                   : NULL;
    suffix = lowered ? lowered : suffix;
    tn_named_part part = {.name = example->texts.length, .at = at, .length = length};
    if (!tn_example_add(example, &example->texts, suffix, strlen(suffix) + 1))
        return false;
    for (char *letter = example->texts.bytes + part.name; *letter; letter++)
        *letter = g_ascii_tolower(*letter);
    return tn_example_add(example, &example->parts, &part, sizeof part);
}

const char *tn_sample_fault(const tn_example *example)
{
    enum { FEW = 16 }; /* parts, which are compared faster than a table is made */
    size_t count = tn_part_count(example);
    g_autoptr(GHashTable) seen = count > FEW ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
    for (size_t i = 0; i < count; i++) {
        char *name = example->texts.bytes + tn_part_at(example, i)->name;
        if (seen && !g_hash_table_add(seen, name))
            return repeats_name;
        for (size_t j = 0; !seen && j < i; j++) {
            if (strcmp(name, example->texts.bytes + tn_part_at(example, j)->name) == 0)
                return repeats_name;
        }
    }
    return NULL;
}
