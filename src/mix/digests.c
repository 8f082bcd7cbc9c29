/* What decided the positions before one, as words such as "seed=7". Loaders store them, so neither
 * the words nor the digests may ever change. They hold no directory and no source's name, so a run
 * can go on with a copy of its data in another place. */
#include "base/error.h"
#include "base/number.h"
#include "base/path.h"
#include "mix/exclusions.h"
#include "stream/crc32c.h"

#define DIGEST "%016" PRIx64

/* Covers each file's first checksum, if all have one of the same kind. */
static void digest_checksums(tn_mix_source *source)
{
    const tfdsname_plan *plan = source->plan;
    const char *first = NULL;
    uint64_t digest = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const tn_plan_row *row = &plan->rows[i];
        const char *word = tn_shard_at(&plan->dataset->splits[row->split], row->index).form.digests;
        first = first ? first : word;
        if (!word || strncmp(word, first, strcspn(first, ":") + 1) != 0)
            return;
        g_autofree char *lower = g_ascii_strdown(word, -1);
        digest = tn_hash(digest, tn_crc32c(0, lower, strlen(lower)));
    }
    source->first_checksum = first;
    source->checksums_digest = digest;
}

void tn_mix_digest_source(tn_mix_source *source)
{
    const tfdsname_plan *plan = source->plan;
    const tfdsname_dataset *dataset = plan->dataset;
    uint64_t rows = tn_hash(0, dataset->tokens);
    uint64_t sizes = 0;
    bool has_sizes = true;
    for (size_t i = 0; i < plan->count; i++) {
        const tn_plan_row *row = &plan->rows[i];
        const char *name = tn_path_name(tfdsname_plan_path(plan, i));
        rows =
            tn_hash(tn_hash(tn_hash(rows, tn_crc32c(0, name, strlen(name))), row->skip), row->take);
        uint64_t size = tfdsname_dataset_shard_bytes(dataset, row->split, row->index);
        sizes = tn_hash(sizes, size);
        has_sizes &= size != TFDSNAME_UNKNOWN;
    }
    source->rows_digest = rows;
    source->sizes_digest = has_sizes ? sizes : 0;
    digest_checksums(source);
}

static uint64_t digest_weights(const tn_phase *phase)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < phase->count; i++)
        digest = tn_hash(tn_hash(digest, phase->weights[i].source), phase->weights[i].weight);
    return digest;
}

static void add_setting(GString *text, const char *name, bool is_given, uint64_t value)
{
    g_string_append_printf(text, "%s%s=", text->len ? " " : "", name);
    if (is_given)
        g_string_append_printf(text, "%" PRIu64, value);
    else
        g_string_append(text, "none");
}

static void add_exclusions(GString *text, const tfdsname_mix *mix, uint64_t from)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < mix->source_count; i++) {
        const tn_mix_source *source = &mix->sources[i];
        for (size_t row = 0; source->excluded_from && row < source->plan->count; row++) {
            if (source->excluded_from[row] == from)
                digest = tn_hash(tn_hash(digest, i), row);
        }
    }
    if (digest)
        g_string_append_printf(text, " exclude%" PRIu64 "=" DIGEST, from, digest);
}

char *tfdsname_mix_digests(const tfdsname_mix *mix, uint64_t position)
{
    GString *text = g_string_new(NULL);
    uint64_t end = MAX(position, 1);
    add_setting(text, "seed", mix->has_seed, mix->seed);
    add_setting(text, "lanes", mix->has_lanes, mix->lanes);
    add_setting(text, "window", mix->has_seed && mix->has_lanes, mix->window);
    for (size_t i = 0; i < mix->source_count; i++) {
        const tn_mix_source *source = &mix->sources[i];
        if (!tn_mix_may_draw(mix, i, 0, end))
            continue;
        g_string_append_printf(text, " rows%zu=" DIGEST, i, source->rows_digest);
        if (source->sizes_digest)
            g_string_append_printf(text, " sizes%zu=" DIGEST, i, source->sizes_digest);
        const char *kind = source->first_checksum;
        if (kind)
            g_string_append_printf(text, " checksums%zu.%.*s=" DIGEST, i, (int)strcspn(kind, ":"),
                                   kind, source->checksums_digest);
    }
    for (size_t i = 0; i < mix->phase_count && mix->phases[i].from < end; i++)
        g_string_append_printf(text, " weights%" PRIu64 "=" DIGEST, mix->phases[i].from,
                               digest_weights(&mix->phases[i]));
    for (uint64_t from = 0; from < position; from = tn_mix_next_exclusion(mix, from))
        add_exclusions(text, mix, from);
    return g_string_free(text, FALSE);
}

/* The words of one text. Each is cut in two at its equals sign. */
typedef struct {
    char **keys;
    GHashTable *values;
} words;

static void words_clear(words *all)
{
    g_strfreev(all->keys);
    g_hash_table_unref(all->values);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(words, words_clear)

static bool read_words(words *all, const char *text)
{
    *all = (words){g_strsplit(text, " ", -1), g_hash_table_new(g_str_hash, g_str_equal)};
    for (char **key = all->keys; *key; key++) {
        char *equals = strchr(*key, '=');
        if (!equals)
            return false;
        *equals = '\0';
        if (!g_hash_table_insert(all->values, *key, equals + 1))
            return false;
    }
    return g_hash_table_contains(all->values, "seed");
}

/* `was` or `is` is NULL if only the other side has the key. */
static bool fail_for(const tfdsname_mix *mix, const char *key, const char *was, const char *is,
                     tfdsname_error **error)
{
    const char *digits = key + strcspn(key, "0123456789");
    uint64_t number = tn_number(digits, tn_skip_digits(digits));
    const char *name = number < mix->source_count ? mix->sources[number].name : NULL;
    g_autofree char *what = NULL;
    if (g_str_has_prefix(key, "weights"))
        what = g_strdup_printf("the weights from position %" PRIu64 " have changed", number);
    else if (g_str_has_prefix(key, "exclude"))
        what = g_strdup_printf("the files excluded from position %" PRIu64 " have changed", number);
    else if (!*digits)
        what = g_strdup_printf("'%s' was %s, and is %s", key, was ? was : "absent",
                               is ? is : "absent");
    else if (!name)
        what = g_strdup_printf("sources[%" PRIu64 "] is gone", number);
    else if (!was || !is)
        what = g_strdup_printf("source '%s' had %s weight, and has %s", name, was ? "a" : "no",
                               is ? "one" : "none");
    else
        what =
            g_strdup_printf("source '%s' has changed: %s", name,
                            g_str_has_prefix(key, "rows")        ? "it has other files or examples"
                            : g_str_has_prefix(key, "checksums") ? "its files have other checksums"
                                                                 : "its files have other sizes");
    tn_fail(error, TFDSNAME_ERROR_CONFLICT, "the state is of another mix: %s", what);
    return tn_hint(error, "to change a run from here on, keep what it had, add any new source last "
                          "with a weight of 0, and add a phase");
}

/* An index may add sizes and checksums later, so those count only where both sides have them. */
static bool is_optional(const char *key)
{
    return g_str_has_prefix(key, "sizes") || g_str_has_prefix(key, "checksums");
}

static bool compare(const tfdsname_mix *mix, char **keys, const words *then, const words *now,
                    tfdsname_error **error)
{
    for (; *keys; keys++) {
        const char *was = g_hash_table_lookup(then->values, *keys);
        const char *is = g_hash_table_lookup(now->values, *keys);
        if (was && is ? !tn_equal(was, is) : !is_optional(*keys))
            return fail_for(mix, *keys, was, is, error);
    }
    return true;
}

bool tfdsname_mix_continues(const tfdsname_mix *mix, uint64_t position, const char *digests,
                            tfdsname_error **error)
{
    g_autofree char *own = tfdsname_mix_digests(mix, position);
    g_auto(words) then;
    g_auto(words) now;
    read_words(&now, own);
    if (!read_words(&then, digests))
        return tn_fail(error, TFDSNAME_ERROR_SYNTAX, "'%.60s' is not the digests of a mix",
                       digests);
    return compare(mix, then.keys, &then, &now, error) &&
           compare(mix, now.keys, &then, &now, error);
}
