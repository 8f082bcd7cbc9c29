/* Making a mix, and what can be asked of it. */
#include "mix/mix.h"

#include "base/error.h"
#include "base/path.h"
#include "mix/weights.h"
#include "storage/store.h"

static void mix_clear(void *data)
{
    tfdsname_mix *mix = data;
    for (size_t i = 0; i < mix->source_count; i++) {
        g_free(mix->sources[i].name);
        g_free(mix->sources[i].ends);
        g_free(mix->sources[i].excluded_from);
        tfdsname_plan_free(mix->sources[i].plan);
    }
    for (size_t i = 0; i < mix->phase_count; i++)
        tn_phase_clear(&mix->phases[i]);
    g_free(mix->sources);
    g_free(mix->phases);
    g_free(mix->exclusion_starts);
    g_free(mix->dir);
    tfdsname_error_free(mix->warnings);
}

void tfdsname_mix_free(tfdsname_mix *mix)
{
    if (mix)
        g_atomic_rc_box_release_full(mix, mix_clear);
}

static tfdsname_mix *mix_new(tn_json_doc *doc, const char *dir, const tfdsname_options *options,
                             tfdsname_error **error)
{
    g_autoptr(tfdsname_mix) mix = g_atomic_rc_box_new0(tfdsname_mix);
    return doc && tn_mix_describe(mix, tn_json_root(doc), dir, tn_options(options), error)
               ? g_steal_pointer(&mix)
               : NULL;
}

tfdsname_mix *tfdsname_mix_open(const char *path, const tfdsname_options *options,
                                tfdsname_error **error)
{
    g_autoptr(tn_store) store = tn_store_new(options);
    g_autofree char *clean = tn_path_clean(path);
    g_autofree char *dir = tn_path_parent(clean);
    tn_entry entry;
    if (!tn_limit_length(strlen(clean), "path", error) ||
        !tn_store_stat(store, clean, &entry, error))
        return NULL;
    if (entry.kind == TN_ABSENT || entry.kind == TN_DIR) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s %s", clean,
                entry.kind == TN_DIR ? "is a directory" : "does not exist");
        tn_hint(error,
                "a mix is a file such as {\"seed\": 7, \"sources\": [{\"dataset\": \"./web\"}]}");
        return NULL;
    }
    g_autoptr(tn_json_doc) doc = tn_store_read_json(store, clean, NULL, error);
    return mix_new(doc, dir, options, error);
}

tfdsname_mix *tfdsname_mix_parse(const char *json, size_t length, const char *dir,
                                 const tfdsname_options *options, tfdsname_error **error)
{
    g_autofree char *clean = tn_path_clean(dir ? dir : ".");
    g_autoptr(tn_json_doc) doc = tn_json_parse(json, length, "the mix", NULL, error);
    return mix_new(doc, clean, options, error);
}

const tfdsname_error *tfdsname_mix_warnings(const tfdsname_mix *mix)
{
    return mix->warnings;
}

size_t tfdsname_mix_source_count(const tfdsname_mix *mix)
{
    return mix->source_count;
}

const char *tfdsname_mix_source_name(const tfdsname_mix *mix, size_t source)
{
    return source < mix->source_count ? mix->sources[source].name : NULL;
}

const tfdsname_dataset *tfdsname_mix_source_dataset(const tfdsname_mix *mix, size_t source)
{
    return source < mix->source_count ? mix->sources[source].plan->dataset : NULL;
}

const tfdsname_plan *tfdsname_mix_source_plan(const tfdsname_mix *mix, size_t source)
{
    return source < mix->source_count ? mix->sources[source].plan : NULL;
}

uint64_t tfdsname_mix_examples(const tfdsname_mix *mix)
{
    return mix->examples;
}

bool tfdsname_mix_has_passes(const tfdsname_mix *mix)
{
    const tn_phase *phase = mix->phases;
    if (mix->source_count == 1)
        return true;
    if (mix->lanes > 1 || mix->phase_count > 1 || phase->count != mix->source_count)
        return false;
    uint64_t factor = mix->sources[0].examples / phase->weights[0].weight;
    for (size_t i = 0; i < mix->source_count; i++) {
        if ((tn_wide)phase->weights[i].weight * factor != mix->sources[i].examples)
            return false;
    }
    return true;
}

bool tfdsname_mix_seed(const tfdsname_mix *mix, uint64_t *seed)
{
    *seed = mix->seed;
    return mix->has_seed;
}

uint64_t tfdsname_mix_lanes(const tfdsname_mix *mix)
{
    return mix->has_lanes ? mix->lanes : 0;
}
