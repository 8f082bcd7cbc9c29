/* Reading a mix's description, which is a stored format. All of it is held to the rules before any
 * source is opened, as that can take long. */
#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "base/typo.h"
#include "mix/exclusions.h"
#include "mix/sizes.h"

static const char *const mix_keys[] = {"sources", "seed", "lanes", "window", "phases", NULL};
static const char *const phase_keys[] = {"from", "weights", "exclude", NULL};
static const char *const source_keys[] = {
    "dataset",     "name",     "weight",     "split",     "config", "manifest",
    "file_format", "data_dir", "namespaces", "tokens",    "dtype",  "where",
    "header",      "quotes",   "size",       "documents", NULL};

typedef struct {
    tfdsname_mix *mix;
    tn_wanted_source *wanted;
    GPtrArray *names;   /* of the sources, up to a NULL */
    GHashTable *places; /* from those to a source's place, plus one */
    tn_wide *weights;   /* of the sources */
    bool has_weights;
    GArray *exclusions; /* of tn_exclusion */
} describing;

static void describing_clear(describing *d)
{
    g_free(d->wanted);
    g_ptr_array_unref(d->names);
    g_hash_table_unref(d->places);
    g_free(d->weights);
    g_array_unref(d->exclusions);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(describing, describing_clear)

/* Puts the place of a fault before its message. */
static bool fail_in(const char *place, tfdsname_error **error)
{
    return error &&
           tn_reword(error, tfdsname_error_code(*error), "%s: %p", place, tn_message_of(*error));
}

static bool fail_unknown(const char *kind, const tn_json *word, const char *const *known,
                         tfdsname_error **error)
{
    tn_fail(error, TFDSNAME_ERROR_METADATA, "there is no %s '%.200s'", kind, word->text);
    const char *guess = tn_closest(word->text, known);
    if (guess)
        return tn_guess(error, "'%s'?", guess);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    while (*known)
        g_ptr_array_add(words, (char *)*known++);
    g_autofree char *list = tn_join_some(words, 12);
    return tn_hint(error, "the %ss are %s", kind, list);
}

static bool require_keys(const tn_json *object, const char *const *keys, tfdsname_error **error)
{
    if (!tn_json_is(object, TN_JSON_OBJECT))
        return tn_json_fail("it", "an object", object, error);
    unsigned seen = 0;
    for (size_t i = 0; i < object->length; i++) {
        const tn_json *key = &object->items[2 * i];
        unsigned k = 0;
        while (keys[k] && !(tn_json_text(key) && tn_equal(keys[k], key->text)))
            k++;
        if (!keys[k])
            return fail_unknown("key", key, keys, error);
        if (seen & 1U << k)
            return tn_fail(error, TFDSNAME_ERROR_METADATA, "'%s' is given twice", keys[k]);
        seen |= 1U << k;
    }
    return true;
}

/* These three leave their result as it is if the key is absent. */

static bool read_text(const tn_json *object, const char *key, const char **text,
                      tfdsname_error **error)
{
    const tn_json *value = tn_json_get(object, key);
    g_autofree char *what = g_strdup_printf("'%s'", key);
    if (value && !(tn_json_text(value) && *value->text))
        return tn_json_fail(what, "a string that is not empty", value, error);
    *text = value ? value->text : *text;
    return true;
}

static bool read_number(const tn_json *object, const char *key, uint64_t least, uint64_t most,
                        uint64_t *number, tfdsname_error **error)
{
    const tn_json *value = tn_json_get(object, key);
    guint64 whole = 0;
    if (!value)
        return true;
    if (value->type == TN_JSON_NUMBER &&
        g_ascii_string_to_unsigned(value->text, 10, least, most, &whole, NULL)) {
        *number = whole;
        return true;
    }
    /* People write 9e7 for a position. */
    if (value->type == TN_JSON_NUMBER && tn_json_count(value, number) && *number >= least &&
        *number <= most)
        return true;
    g_autofree char *what = g_strdup_printf("'%s'", key);
    g_autofree char *wanted =
        g_strdup_printf("a whole number from %" PRIu64 " to %" PRIu64, least, most);
    return tn_json_fail(what, wanted, value, error);
}

static bool read_list(const tn_json *object, const char *key, const tn_json **list,
                      tfdsname_error **error)
{
    const tn_json *value = tn_json_get(object, key);
    g_autofree char *what = g_strdup_printf("'%s'", key);
    if (value && value->type != TN_JSON_LIST)
        return tn_json_fail(what, "a list", value, error);
    *list = value ? value : *list;
    return (*list)->length <= TN_MAX_MIX_LIST ||
           tn_fail(error, TFDSNAME_ERROR_LIMIT, "the mix is over the limit of 10,000 %s", key);
}

static bool read_settings(tfdsname_mix *mix, const tn_json *root, tfdsname_error **error)
{
    mix->has_seed = tn_json_get(root, "seed");
    mix->has_lanes = tn_json_get(root, "lanes");
    mix->lanes = 1;
    mix->window = TN_USUAL_WINDOW;
    if (tn_json_get(root, "window") && !mix->has_lanes)
        return tn_fail(error, TFDSNAME_ERROR_METADATA, "'window' needs 'lanes'");
    if (tn_json_get(root, "window") && !mix->has_seed) {
        tn_fail(error, TFDSNAME_ERROR_METADATA, "'window' needs 'seed', or nothing is shuffled");
        return tn_hint(error, "add a 'seed' to shuffle, or delete 'window' to keep this order");
    }
    if (!read_number(root, "seed", 0, UINT64_MAX, &mix->seed, error) ||
        !read_number(root, "lanes", 1, TN_MAX_LANES, &mix->lanes, error) ||
        !read_number(root, "window", 1, INT64_MAX, &mix->window, error))
        return false;
    if (tn_mix_is_scattered(mix))
        mix->window = UINT64_MAX;
    return true;
}

static bool read_namespaces(const tn_json *source, const tn_json **namespaces,
                            tfdsname_error **error)
{
    const tn_json *object = *namespaces = tn_json_get(source, "namespaces");
    if (object && !tn_json_is(object, TN_JSON_OBJECT))
        return tn_json_fail("'namespaces'", "an object", object, error);
    for (size_t i = 0; object && i < (size_t)object->length * 2; i++) {
        if (!tn_json_text(&object->items[i]))
            return tn_json_fail("a namespace's place", "a string", &object->items[i], error);
    }
    return true;
}

static bool read_documents(const tn_json *source, tn_wanted_source *wanted, tfdsname_error **error)
{
    const tn_json *value = tn_json_get(source, "documents");
    bool is_bool = tn_json_is(value, TN_JSON_BOOL);
    if (!value || (is_bool && tn_equal(value->text, "false")))
        return true;
    wanted->documents.are = is_bool ? TN_MARKED_IN_INDEX : TN_ENDED_BY_TOKEN;
    if (!is_bool &&
        !read_number(source, "documents", 0, INT64_MAX, &wanted->documents.end_token, NULL))
        return tn_json_fail("'documents'", "true, or the number of the token that ends a document",
                            value, error);
    return wanted->tokens || tn_fail(error, TFDSNAME_ERROR_METADATA, "'documents' needs 'tokens'");
}

static bool require_as_first(const describing *d, const char *key, bool is_given, bool first_has_it,
                             tfdsname_error **error)
{
    if (is_given == first_has_it)
        return true;
    tn_fail(error, TFDSNAME_ERROR_METADATA, "it has %s '%s', but '%s' has %s",
            is_given ? "a" : "no", key, d->mix->sources[0].name, is_given ? "none" : "one");
    return tn_hint(error, "give %ss for all sources or for none", key);
}

static bool read_size(const describing *d, const tn_json *object, size_t i, tfdsname_error **error)
{
    const tn_json *value = tn_json_get(object, "size");
    tn_wide *size = &d->mix->sources[i].size;
    if (value && !(tn_read_weight(value, "'size'", size, NULL) && *size))
        return tn_json_fail("'size'", "a number from 10^-9 up to 10^29", value, error);
    return require_as_first(d, "size", value, d->mix->sources[0].size, error);
}

static bool read_source(describing *d, const tn_json *object, size_t i, tfdsname_error **error)
{
    tn_wanted_source *wanted = &d->wanted[i];
    const char *name = NULL;
    if (!require_keys(object, source_keys, error) || !read_text(object, "name", &name, error) ||
        !read_text(object, "dataset", &wanted->dataset, error) ||
        !read_text(object, "split", &wanted->split, error) ||
        !read_text(object, "config", &wanted->config, error) ||
        !read_text(object, "manifest", &wanted->manifest, error) ||
        !read_text(object, "file_format", &wanted->file_format, error) ||
        !read_text(object, "data_dir", &wanted->data_dir, error) ||
        !read_namespaces(object, &wanted->namespaces, error) ||
        !tn_dialect_from_json(object, &wanted->dialect, error) ||
        !read_text(object, "dtype", &wanted->dtype, error) ||
        !read_number(object, "tokens", 1, INT64_MAX, &wanted->tokens, error) ||
        !read_documents(object, wanted, error))
        return false;
    wanted->where = tn_json_get(object, "where");
    if (!wanted->dataset)
        return tn_fail(error, TFDSNAME_ERROR_METADATA, "'dataset' is missing");
    if (wanted->dtype && !wanted->tokens)
        return tn_fail(error, TFDSNAME_ERROR_METADATA, "'dtype' needs 'tokens'");
    char *own = d->mix->sources[i].name = g_strdup(name ? name : wanted->dataset);
    g_ptr_array_add(d->names, own);
    if (!g_hash_table_insert(d->places, own, GSIZE_TO_POINTER(i + 1))) {
        tn_fail(error, TFDSNAME_ERROR_METADATA, "an earlier source has the same name");
        return tn_hint(error, "give each a 'name' of its own");
    }
    const tn_json *weight = tn_json_get(object, "weight");
    d->has_weights = i ? d->has_weights : weight != NULL;
    return require_as_first(d, "weight", weight, d->has_weights, error) &&
           (!weight || tn_read_weight(weight, "'weight'", &d->weights[i], error)) &&
           read_size(d, object, i, error);
}

static char *place_of_source(const tn_json *object, size_t i)
{
    const char *name = tn_json_text(tn_json_get(object, "name"));
    name = name && *name ? name : tn_json_text(tn_json_get(object, "dataset"));
    return name && *name ? g_strdup_printf("source '%.200s'", name)
                         : g_strdup_printf("sources[%zu]", i);
}

static bool read_sources(describing *d, const tn_json *root, tfdsname_error **error)
{
    const tn_json *list = &(tn_json){TN_JSON_LIST};
    if (!read_list(root, "sources", &list, error))
        return false;
    if (!list->length)
        return tn_fail(error, TFDSNAME_ERROR_METADATA, "the mix has no 'sources'");
    d->mix->sources = g_new0(tn_mix_source, list->length);
    d->mix->source_count = list->length;
    d->wanted = g_new0(tn_wanted_source, list->length);
    d->weights = g_new0(tn_wide, list->length);
    for (size_t i = 0; i < list->length; i++) {
        if (!read_source(d, &list->items[i], i, error)) {
            g_autofree char *place = place_of_source(&list->items[i], i);
            return fail_in(place, error);
        }
    }
    g_ptr_array_add(d->names, NULL);
    return true;
}

static bool read_weights(const describing *d, const tn_json *given, uint64_t from,
                         tfdsname_error **error)
{
    bool is_first = d->mix->phase_count == 1;
    tn_phase *phase = &d->mix->phases[d->mix->phase_count++];
    phase->from = from;
    if (!is_first && from <= phase[-1].from)
        return tn_fail(error, TFDSNAME_ERROR_METADATA,
                       "the phases are out of order: 'from' is %" PRIu64 " after %" PRIu64, from,
                       phase[-1].from);
    if (!tn_json_is(given, TN_JSON_OBJECT))
        return tn_json_fail("'weights'", "an object", given, error);
    g_autofree tn_wide *weights = g_new0(tn_wide, d->mix->source_count);
    g_autofree bool *is_given = g_new0(bool, d->mix->source_count);
    for (size_t i = 0; i < given->length; i++) {
        const tn_json *name = &given->items[2 * i];
        size_t place =
            tn_json_text(name) ? GPOINTER_TO_SIZE(g_hash_table_lookup(d->places, name->text)) : 0;
        if (!place--)
            return fail_unknown("source", name, (const char *const *)d->names->pdata, error);
        g_autofree char *what = g_strdup_printf("the weight of '%.200s'", name->text);
        if (is_given[place])
            return tn_fail(error, TFDSNAME_ERROR_METADATA, "%s is given twice", what);
        is_given[place] = true;
        if (!tn_read_weight(name + 1, what, &weights[place], error))
            return false;
    }
    return tn_scale_weights(phase, weights, d->mix->source_count, "its weights", error);
}

static bool read_exclusions(const describing *d, const tn_json *given, tn_exclusion one,
                            tfdsname_error **error)
{
    bool is_list = tn_json_is(given, TN_JSON_LIST);
    for (size_t i = 0; i < (is_list ? given->length : 1); i++) {
        const tn_json *item = is_list ? &given->items[i] : given;
        if (!(one.path = tn_json_text(item)) || !*one.path)
            return tn_json_fail("'exclude'", "a path, or a list of them", item, error);
        g_array_append_val(d->exclusions, one);
    }
    return true;
}

/* Only weights have to come in order, so a phase that excludes a file can always be added last. */
static bool read_phase(const describing *d, const tn_json *object, size_t place,
                       tfdsname_error **error)
{
    uint64_t from = 0;
    if (!require_keys(object, phase_keys, error) ||
        !read_number(object, "from", 0, INT64_MAX, &from, error))
        return false;
    if (!tn_json_get(object, "from"))
        return tn_fail(error, TFDSNAME_ERROR_METADATA, "'from' is missing");
    const tn_json *weights = tn_json_get(object, "weights");
    const tn_json *exclude = tn_json_get(object, "exclude");
    if (!weights && !exclude)
        return tn_fail(error, TFDSNAME_ERROR_METADATA, "it needs 'weights' or 'exclude'");
    return (!weights || read_weights(d, weights, from, error)) &&
           (!exclude ||
            read_exclusions(d, exclude, (tn_exclusion){.from = from, .phase = place}, error));
}

static bool scale_own_weights(const describing *d, tfdsname_error **error)
{
    return tn_scale_weights(d->mix->phases, d->weights, d->mix->source_count,
                            "the sources' weights", error);
}

static bool read_phases(const describing *d, const tn_json *root, tfdsname_error **error)
{
    const tn_json *list = &(tn_json){TN_JSON_LIST};
    if (!read_list(root, "phases", &list, error))
        return false;
    d->mix->phase_count = 1;
    d->mix->phases = g_new0(tn_phase, (size_t)list->length + 1);
    for (size_t i = 0; i < list->length; i++) {
        if (!read_phase(d, &list->items[i], i, error)) {
            g_autofree char *place = g_strdup_printf("phases[%zu]", i);
            return fail_in(place, error);
        }
    }
    return !d->has_weights || scale_own_weights(d, error);
}

static bool open_sources(describing *d, const char *dir, const tfdsname_options *options,
                         tfdsname_error **error)
{
    tfdsname_mix *mix = d->mix;
    for (size_t i = 0; i < mix->source_count; i++) {
        tn_mix_source *source = &mix->sources[i];
        g_autofree char *place = g_strdup_printf("source '%.200s'", source->name);
        tfdsname_error **warnings = tn_list_end(&mix->warnings);
        g_autoptr(tfdsname_error) noted = NULL;
        if (!tn_mix_open_source(source, &d->wanted[i], dir, options, &noted, error)) {
            tn_name_mix_keys(error ? *error : NULL);
            return fail_in(place, error);
        }
        tn_name_mix_keys(noted);
        for (const tfdsname_error *one = noted; one; one = tfdsname_error_next(one))
            tn_copy_hint(
                tn_warn(warnings, tfdsname_error_code(one), "%s: %p", place, tn_message_of(one)),
                one);
        if (tn_mix_is_scattered(mix) && tn_scheme_length(source->plan->dataset->dir))
            tn_hint(tn_warn(warnings, TFDSNAME_WARNING_SLOW,
                            "%s is in a store, where a shuffle without lanes is slow", place),
                    "set 'lanes' to at least the global batch, or copy it to a local disk");
        if ((mix->examples = tn_add(mix->examples, source->examples)) > INT64_MAX)
            return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                           "the sources add up to over the limit of 2^63 - 1 examples");
        d->weights[i] = source->examples;
    }
    return d->has_weights || scale_own_weights(d, error);
}

static bool have_same_weights(const tn_phase *a, const tn_phase *b)
{
    return a->count == b->count && !memcmp(a->weights, b->weights, a->count * sizeof *a->weights);
}

/* Drops the phases that decide nothing, so that one order has one set of digests. */
static void settle_phases(tfdsname_mix *mix)
{
    size_t kept = 0;
    for (size_t i = 0; i < mix->phase_count; i++) {
        tn_phase phase = mix->phases[i];
        bool is_empty = i + 1 < mix->phase_count && mix->phases[i + 1].from == phase.from;
        if (is_empty || (kept && have_same_weights(&phase, &mix->phases[kept - 1]))) {
            tn_phase_clear(&phase);
        } else {
            tn_phase_cut(&phase, mix->seed);
            mix->phases[kept++] = phase;
        }
    }
    mix->phase_count = kept;
}

bool tn_mix_describe(tfdsname_mix *mix, const tn_json *root, const char *dir,
                     const tfdsname_options *options, tfdsname_error **error)
{
    g_auto(describing) d = {mix, .names = g_ptr_array_new(),
                            .places = g_hash_table_new(g_str_hash, g_str_equal),
                            .exclusions = g_array_new(FALSE, FALSE, sizeof(tn_exclusion))};
    if (!require_keys(root, mix_keys, error) || !read_settings(mix, root, error))
        return fail_in("the mix", error);
    if (!read_sources(&d, root, error) || !read_phases(&d, root, error) ||
        !open_sources(&d, dir, options, error))
        return false;
    mix->is_relative = options->relative;
    mix->dir = g_strdup(dir);
    /* Sources that are weighed by their examples are in the ratio of their sizes as well. */
    for (size_t i = !d.has_weights; tfdsname_mix_has_sizes(mix) && i < mix->phase_count; i++)
        tn_weigh_by_sizes(&mix->phases[i], mix->sources);
    settle_phases(mix);
    return tn_mix_exclude(mix, d.exclusions, options, error);
}
