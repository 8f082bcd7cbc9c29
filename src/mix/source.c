/* Opening one source of a mix: its dataset, and a plan of its split. */
#include "base/conditions.h"
#include "base/error.h"
#include "base/path.h"
#include "container/container.h"
#include "lookup/lookup.h"
#include "mix/mix.h"

static char *data_dir_from(const char *dir, const char *path)
{
    bool is_at_home = path && (tn_equal(path, "~") || g_str_has_prefix(path, "~/"));
    return tn_mix_path_from(is_at_home ? "." : dir, path);
}

/* A source's own come last, and so win. */
static GPtrArray *namespaces_for(const tn_json *own, const char *dir,
                                 const tfdsname_options *options)
{
    GPtrArray *pairs = tn_texts_new();
    for (guint i = 0; options->namespaces && i < options->namespaces->len; i++)
        g_ptr_array_add(pairs, g_strdup(options->namespaces->pdata[i]));
    for (size_t i = 0; own && i < own->length; i++) {
        const char *place = own->items[2 * i + 1].text;
        g_ptr_array_add(pairs, g_strdup(own->items[2 * i].text));
        g_ptr_array_add(pairs, *place ? data_dir_from(dir, place) : g_strdup(""));
    }
    return pairs;
}

static bool read_conditions(const tn_json *given, GPtrArray *where, tfdsname_error **error)
{
    bool is_list = tn_json_is(given, TN_JSON_LIST);
    for (size_t i = 0; given && i < (is_list ? given->length : 1); i++) {
        const tn_json *item = is_list ? &given->items[i] : given;
        if (!tn_json_text(item))
            return tn_json_fail("'where'", "a condition such as \"lang=en\", or a list of them",
                                item, error);
        tn_condition *condition = tn_condition_parse(tn_json_text(item), error);
        if (!condition)
            return false;
        g_ptr_array_add(where, condition);
    }
    return true;
}

static tfdsname_dataset *open_dataset(const tn_wanted_source *wanted, const char *dir,
                                      const tfdsname_options *options, tfdsname_error **error)
{
    const char *given = wanted->data_dir;
    g_autofree char *data_dir = data_dir_from(dir, given);
    g_autoptr(GPtrArray) namespaces = namespaces_for(wanted->namespaces, dir, options);
    g_autofree char *manifest = tn_mix_path_from(dir, wanted->manifest);
    g_autoptr(GPtrArray) where = tn_conditions_new();
    if (!read_conditions(wanted->where, where, error))
        return NULL;
    tfdsname_options lookup = {.data_dirs = given ? &data_dir : options->data_dirs,
                               .data_dir_count = given ? 1 : options->data_dir_count,
                               .namespaces = namespaces,
                               .file_format = (char *)wanted->file_format,
                               .manifest = manifest,
                               .config = (char *)wanted->config,
                               .where = where->len ? where : NULL,
                               .tokens = wanted->tokens,
                               .dialect = wanted->dialect,
                               .dtype = (char *)wanted->dtype,
                               .storage = options->storage,
                               .jobs = options->jobs};
    g_autofree char *text = tn_anchor(wanted->dataset, dir, &lookup, error);
    return text ? tfdsname_dataset_open(text, &lookup, error) : NULL;
}

static const char *usual_split(const tfdsname_dataset *dataset, tfdsname_error **error)
{
    if (dataset->split_count == 1)
        return "all";
    if (tn_dataset_split(dataset, "train", error))
        return "train";
    if (error)
        tn_reword(error, TFDSNAME_ERROR_NOT_FOUND, "it needs a 'split', as %p",
                  tn_message_of(*error));
    return NULL;
}

static void copy_warnings(tfdsname_error **to, const tfdsname_error *from)
{
    for (; from; from = tfdsname_error_next(from))
        tn_copy_hint(tn_warn(to, tfdsname_error_code(from), "%p", tn_message_of(from)), from);
}

static bool require_borders(const tfdsname_plan *plan, tfdsname_error **error)
{
    for (size_t i = 0; i < plan->count; i++) {
        const tn_container *container = tn_container_named(
            tn_split_format(plan->dataset, &plan->dataset->splits[plan->rows[i].split]));
        if (container && container->mark_documents)
            continue;
        tn_fail(error, TFDSNAME_ERROR_METADATA,
                "'documents' is true, but %s has no index of its documents",
                tfdsname_plan_path(plan, i));
        return tn_hint(error, "give the number of the token that ends a document instead");
    }
    return true;
}

bool tn_mix_open_source(tn_mix_source *source, const tn_wanted_source *wanted, const char *dir,
                        const tfdsname_options *options, tfdsname_error **warnings,
                        tfdsname_error **error)
{
    g_autoptr(tfdsname_dataset) opened = open_dataset(wanted, dir, options, error);
    const char *split = !opened ? NULL : wanted->split ? wanted->split : usual_split(opened, error);
    const tfdsname_options whole = {.relative = options->relative,
                                    .storage = options->storage,
                                    .jobs = options->jobs,
                                    .progress = options->progress,
                                    .progress_data = options->progress_data};
    g_autoptr(tfdsname_dataset) dataset =
        split ? tfdsname_dataset_with_counts(opened, split, &whole, error) : NULL;
    const tfdsname_plan *plan = source->plan =
        dataset ? tfdsname_plan_new(dataset, split, &whole, error) : NULL;
    if (!plan || (wanted->documents.are == TN_MARKED_IN_INDEX && !require_borders(plan, error)))
        return false;
    plan->dataset->documents = wanted->documents;
    if (!(source->examples = tfdsname_plan_examples(plan)))
        return tn_fail(error, TFDSNAME_ERROR_METADATA, "it is empty: '%s' selects no example of %s",
                       split, dataset->dir);
    if (!(source->ends = g_try_new(uint64_t, plan->count)))
        return tn_fail_memory(error, dataset->dir);
    for (size_t i = 0; i < plan->count; i++)
        source->ends[i] = (i ? source->ends[i - 1] : 0) + plan->rows[i].take;
    tn_mix_digest_source(source);
    copy_warnings(warnings, tfdsname_dataset_warnings(dataset));
    copy_warnings(warnings, plan->warnings);
    return true;
}
