/*
 * Expanding a pattern. Words that depend on files are all resolved at the start, so that the count
 * is known and the stream can't fail half way; the stream then picks up their answers in order.
 */
#include "pattern/expand.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "pattern/wildcard.h"
#include "pattern/words.h"

typedef struct {
    GPtrArray *programs;
    guint next_program;
    bool in_program;
    tn_words words;
    GArray *answers; /* of uint64_t: how many paths each word that depends on files gives */
    guint next_answer;
    GString *matches;     /* each ends in a NUL */
    size_t matched_bytes; /* as the limit counts them */
    size_t next_match;
    uint64_t matches_left; /* of the current word */
} expansion;

/* What of the current word depends on files. */
typedef enum { PLAIN, TOTAL = 1, WILDCARDS = 2 } dependence;

static dependence spell_raw(tn_words *words, tn_word *word)
{
    if (!words->program->reads_files)
        return PLAIN;
    tn_words_spell(words, true, word);
    if (tn_is_opaque(word->text))
        return PLAIN;
    if (!word->shards_length || word->shards != TFDSNAME_UNKNOWN)
        return tn_has_wildcard(word->text) ? WILDCARDS : PLAIN;
    word->text[word->shards_at + 1] = '0';
    bool wild = tn_has_wildcard(word->text);
    word->text[word->shards_at + 1] = '*';
    return wild ? TOTAL | WILDCARDS : TOTAL;
}

/* Whether a path is one that the word's @* could give, and with which numbers. */
static bool read_numbers(const tn_word *word, const char *path, uint64_t *index, uint64_t *total)
{
    tn_numbering at;
    for (size_t end = strlen(path); tn_find_total(path, end, &at); end = at.index_end) {
        *index = tn_number(path + at.index, path + at.index_end);
        *total = tn_total_of(path, &at);
        g_autofree char *exact = g_strdup_printf("%.*s%s%s", (int)word->shards_at, word->text,
                                                 tn_spell_numbers(*index, *total).text,
                                                 word->text + word->shards_at + 2);
        if (*total && tn_wildcard_fits(tn_path_name(exact), tn_path_name(path)))
            return true;
    }
    return false;
}

static bool find_total(tn_finder *finder, tn_word *word, tfdsname_error **error)
{
    g_autofree char *glob = g_strdup_printf("%.*s-*-of-*%s", (int)word->shards_at, word->text,
                                            word->text + word->shards_at + 2);
    g_autoptr(GPtrArray) found = tn_finder_find(finder, glob, error);
    bool has_zero = false;
    bool has_total = false;
    for (guint i = 0; found && i < found->len; i++) {
        uint64_t index;
        uint64_t total;
        if (!read_numbers(word, found->pdata[i], &index, &total))
            continue;
        if (word->shards != TFDSNAME_UNKNOWN && word->shards != total) {
            tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                    "the files of '%s' have two totals, %" PRIu64 " and %" PRIu64, word->text,
                    word->shards, total);
            return tn_hint(error, "choose one, as in @%" PRIu64, total);
        }
        word->shards = total;
        has_zero |= index == 0;
        has_total |= index == total;
    }
    if (!found)
        return false;
    if (word->shards == TFDSNAME_UNKNOWN)
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "no file fits '%s', so its total is not known",
                word->text);
    else if (tn_counts_from_one(has_zero, has_total))
        tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                "the files of '%s' are numbered from 1, and @ counts from 0", word->text);
    else if (has_total)
        tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                "the files of '%s' are numbered from 0 to their total, %" PRIu64
                ", and @ would leave out the last",
                word->text, word->shards);
    else
        return word->shards <= TN_MAX_PATHS || tn_fail_too_many_paths(error);
    return found->len ? tn_hint(error, "use the wildcard %s", glob) : false;
}

bool tn_fail_no_match(const char *raw, tfdsname_error **error)
{
    /* A pasted URL may end in a signature, which must stay out of logs. */
    const char *query = tn_scheme_length(raw) ? strchr(raw, '?') : NULL;
    if (query && strchr(query, '&') && strchr(query, '=')) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "no file fits '%.*s?...'", (int)(query - raw),
                raw);
        return tn_hint(error, "a URL takes no query; tfdsname-remote(7) says where a token goes");
    }
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "no file fits '%s'", raw);
    return tn_hint(error, "write \\*, \\? or \\[ for a character that is part of a name");
}

static bool add_matches(expansion *state, tn_finder *finder, const char *raw,
                        tn_wildcards *wildcards, uint64_t *count, tfdsname_error **error)
{
    g_autoptr(GPtrArray) found = tn_finder_find(finder, raw, error);
    if (!found)
        return false;
    if (!found->len && !wildcards)
        return tn_fail_no_match(raw, error);
    if (wildcards)
        g_ptr_array_add(found->len ? wildcards->matched : wildcards->unmatched, g_strdup(raw));
    /* A short path costs as much time as a longer one, so it counts as one. */
    enum { LEAST_BYTES = 32 };
    for (guint i = 0; i < found->len; i++) {
        size_t size = strlen(found->pdata[i]) + 1;
        if ((state->matched_bytes += MAX(size, LEAST_BYTES)) >= TN_MAX_WILDCARD_BYTES)
            break;
        g_string_append_len(state->matches, found->pdata[i], (gssize)size);
    }
    *count += found->len;
    if (wildcards && wildcards->unmatched->len > TN_MAX_UNMATCHED)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                       "over the limit of %d wildcards that fit no file", TN_MAX_UNMATCHED);
    return state->matched_bytes < TN_MAX_WILDCARD_BYTES ||
           tn_fail(error, TFDSNAME_ERROR_LIMIT,
                   "the paths that wildcards match are over the limit of 256 MiB");
}

static bool resolve_word(expansion *state, tn_finder *finder, tn_word *word, dependence depends,
                         tn_wildcards *wildcards, uint64_t *count, tfdsname_error **error)
{
    if (depends & TOTAL && !find_total(finder, word, error))
        return false;
    uint64_t shards = word->shards_length ? word->shards : 1;
    size_t index_end = word->shards_length ? tn_word_apply_shards(word) : 0;
    if (depends == TOTAL && !tn_limit_length(word->length, "path", error))
        return false;
    uint64_t answer = depends == TOTAL ? shards : 0;
    for (uint64_t i = 0; depends & WILDCARDS && i < shards; i++) {
        int width = tn_shard_width(shards);
        if (index_end)
            tn_put_number(&(tn_buffer){word->text + index_end - width, (size_t)width, 0}, i, width);
        if (!add_matches(state, finder, word->text, wildcards, &answer, error))
            return false;
    }
    g_array_append_val(state->answers, answer);
    *count += answer;
    return true;
}

/* Adds the program's paths to `count`. */
static bool resolve(expansion *state, tn_finder *finder, const tn_program *program,
                    tn_wildcards *wildcards, uint64_t *count, tfdsname_error **error)
{
    if (!program->reads_files) {
        *count += program->count;
        return true;
    }
    g_auto(tn_words) words = {0};
    tn_words_start(&words, program);
    do {
        char text[TN_RAW_WORD_MAX];
        tn_word word = {.text = text};
        dependence depends = spell_raw(&words, &word);
        if (depends == PLAIN)
            *count += word.shards_length && word.shards != TFDSNAME_UNKNOWN ? word.shards : 1;
        else if (!resolve_word(state, finder, &word, depends, wildcards, count, error))
            return false;
    } while (tn_words_advance(&words, 1));
    return true;
}

static void next_word(expansion *state, tn_run *run)
{
    if (!state->in_program)
        tn_words_start(&state->words, state->programs->pdata[state->next_program++]);
    char raw[TN_RAW_WORD_MAX];
    dependence depends = spell_raw(&state->words, &(tn_word){.text = raw});
    uint64_t answer = depends ? g_array_index(state->answers, uint64_t, state->next_answer++) : 0;
    uint64_t covered = 1;
    if (depends & WILDCARDS) {
        state->matches_left = answer;
    } else {
        tn_word word = {.text = run->path};
        tn_words_spell(&state->words, false, &word);
        if (depends == TOTAL)
            word.shards = answer;
        covered = tn_words_run(&state->words, &word, !state->words.program->reads_files, run);
    }
    state->in_program = tn_words_advance(&state->words, covered);
}

static void expansion_next(void *data, tn_run *run)
{
    expansion *state = data;
    run->count = 0;
    run->is_match = false;
    while (!run->count && !state->matches_left)
        next_word(state, run);
    if (run->count)
        return;
    tn_run_of_one(run, state->matches->str + state->next_match);
    run->is_match = true;
    state->next_match += run->length + 1;
    state->matches_left--;
}

static void expansion_free(void *data)
{
    expansion *state = data;
    tn_words_clear(&state->words);
    g_ptr_array_unref(state->programs);
    g_array_unref(state->answers);
    g_string_free(state->matches, TRUE);
    g_free(state);
}

static GArray *shuffled(tfdsname_paths *paths, const tfdsname_options *options,
                        tfdsname_error **error)
{
    if (!tn_limit_shuffle(tfdsname_paths_count(paths), error))
        return NULL;
    g_autoptr(GArray) texts = tn_path_list_new();
    size_t bytes = 0;
    size_t length;
    for (const char *path; (path = tfdsname_paths_next(paths, &length));) {
        if ((bytes += length) > TN_MAX_PLAN_BYTES) {
            tn_fail(error, TFDSNAME_ERROR_LIMIT,
                    "the paths to shuffle are over the limit of 1 GiB");
            return NULL;
        }
        g_array_append_vals(texts, &(char *){g_strdup(path)}, 1);
    }
    tn_shuffle(texts, options->seed, options->epoch);
    return g_steal_pointer(&texts);
}

tfdsname_paths *tn_pattern_expand(const tfdsname_pattern *pattern, const tfdsname_options *options,
                                  tn_finder *finder, tn_wildcards *wildcards,
                                  tfdsname_error **error)
{
    options = tn_options(options);
    if (options->unit == TFDSNAME_BY_EXAMPLES || options->node.count) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                "a pattern knows no examples, so it is shared by files");
        return NULL;
    }
    expansion *state = g_new0(expansion, 1);
    state->programs = g_ptr_array_new_with_free_func(tn_program_unref);
    state->answers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    state->matches = g_string_new(NULL);
    uint64_t count = 0;
    for (guint i = 0; i < pattern->programs->len; i++) {
        tn_program *program = g_atomic_rc_box_acquire(pattern->programs->pdata[i]);
        g_ptr_array_add(state->programs, program);
        if (!resolve(state, finder, program, wildcards, &count, error) ||
            (count > TN_MAX_PATHS && !tn_fail_too_many_paths(error))) {
            expansion_free(state);
            return NULL;
        }
    }
    tn_share share = tn_share_deal(options, count);
    g_autoptr(tfdsname_error) warnings = NULL;
    tn_share_warn(share, count, "file", &warnings);
    tn_source source = {expansion_next, expansion_free, state};
    if (!options->is_shuffled)
        return tn_paths_new(source, share, g_steal_pointer(&warnings));
    g_autoptr(tfdsname_paths) all = tn_paths_new(source, tn_share_run(count, 0, 1), NULL);
    GArray *texts = shuffled(all, options, error);
    return texts ? tn_paths_of_list(texts, share, g_steal_pointer(&warnings)) : NULL;
}

tfdsname_paths *tfdsname_pattern_paths(const tfdsname_pattern *pattern,
                                       const tfdsname_options *options, tfdsname_error **error)
{
    g_autoptr(tn_store) store = tn_pattern_reads_files(pattern) ? tn_store_new(options) : NULL;
    g_auto(tn_finder) finder = {.store = store};
    return tn_pattern_expand(pattern, options, &finder, NULL, error);
}
