#include "layout/inventory.h"

#include <tfdsname/matcher.h>

#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "container/container.h"
#include "layout/loose.h"
#include "pattern/escape.h"
#include "pattern/wildcard.h"
#include "sets/set.h"

typedef struct {
    tn_store *store;
    const char *top;
    size_t most_depth;
    GArray *files;
} walker;

static bool walk(const walker *w, const char *relative, size_t depth, tfdsname_error **error)
{
    g_autofree char *dir = *relative ? tn_path_join(w->top, relative) : g_strdup(w->top);
    g_autoptr(GArray) entries = tn_store_list(w->store, dir, error);
    for (guint i = 0; entries && i < entries->len; i++) {
        tn_entry entry = g_array_index(entries, tn_entry, i);
        entry.name = tn_path_join(relative, entry.name);
        g_array_append_val(w->files, entry);
        if (entry.kind == TN_DIR && depth < w->most_depth && !walk(w, entry.name, depth + 1, error))
            return false;
    }
    return entries != NULL;
}

/* Shard numbers have five digits or more, so all paths of a split have one shape. */
static char *shape_of(const char *path)
{
    GString *shape = g_string_new(NULL);
    for (const char *end; *path; path = end) {
        end = MAX(tn_skip_digits(path), path + 1);
        g_string_append_len(shape, end - path < 5 ? path : "#", end - path < 5 ? end - path : 1);
    }
    return g_string_free(shape, FALSE);
}

bool tn_inventory_init(tn_inventory *inventory, tn_store *store, const tfdsname_dataset *dataset,
                       tfdsname_error **error)
{
    GArray *files = inventory->entries = tn_entries_new();
    inventory->by_shape =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    walker w = {store, dataset->dir, dataset->depth, files};
    if (!tn_store_preload(store, dataset->dir, error))
        return false;
    for (guint i = 0; i < (dataset->dirs ? dataset->dirs->len : 1); i++) {
        if (!walk(&w, dataset->dirs ? dataset->dirs->pdata[i] : "", 0, error))
            return false;
    }
    tn_entries_sort(files);
    for (guint i = 0; !dataset->dirs && i < files->len; i++) {
        g_autofree char *shape = shape_of(g_array_index(files, tn_entry, i).name);
        GArray *places = g_hash_table_lookup(inventory->by_shape, shape);
        if (!places) {
            places = g_array_new(FALSE, FALSE, sizeof i);
            g_hash_table_insert(inventory->by_shape, g_steal_pointer(&shape), places);
        }
        g_array_append_val(places, i);
    }
    return true;
}

void tn_inventory_clear(tn_inventory *inventory)
{
    g_clear_pointer(&inventory->entries, g_array_unref);
    g_clear_pointer(&inventory->by_shape, g_hash_table_unref);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_matcher, tfdsname_matcher_free)

/* Looks each of the split's own names up. */
static void claim_declared(const GArray *entries, tn_namer *namer, const tn_split *split,
                           GArray *claims)
{
    for (uint64_t index = 0; index < split->shards; index++) {
        tn_run run;
        tn_name_shards(namer, split, index, 1, &run);
        const char *forms[] = {run.path, split->unpacked ? split->unpacked[index].path : NULL};
        for (size_t form = 0; form < G_N_ELEMENTS(forms) && forms[form]; form++) {
            const tn_entry *entry = tn_entries_find(entries, forms[form]);
            if (entry)
                g_array_append_vals(claims,
                                    &(tn_claim){(guint)(entry - (tn_entry *)(void *)entries->data),
                                                index, split->shards, form, true},
                                    1);
        }
    }
}

/* Matches the names at `places`, which finds other numberings too. */
static bool claim_fitting(const GArray *entries, const GArray *places,
                          const tfdsname_template *tmpl, uint64_t declared, GArray *claims,
                          tfdsname_error **error)
{
    g_autoptr(tfdsname_matcher) matcher = tfdsname_matcher_new(tmpl, error);
    for (guint k = 0; matcher && k < places->len; k++) {
        guint i = g_array_index(places, guint, k);
        const char *name = g_array_index(entries, tn_entry, i).name;
        if (tfdsname_matcher_match(matcher, name, strlen(name), NULL) != 1)
            continue;
        uint64_t index = tfdsname_matcher_index(matcher);
        uint64_t shards = tfdsname_matcher_shards(matcher);
        tn_claim claim = {i, index == TFDSNAME_UNKNOWN ? 0 : index,
                          shards == TFDSNAME_UNKNOWN ? declared : shards};
        char path[TFDSNAME_TEXT_MAX + 1];
        tn_template_put(tmpl, claim.index, claim.shards, &(tn_buffer){path, sizeof path, 0});
        claim.exact = tn_equal(path, name);
        g_array_append_val(claims, claim);
    }
    return matcher != NULL;
}

GArray *tn_claim_files(const tn_inventory *inventory, const tfdsname_dataset *dataset,
                       const tn_split *split, const char *file_format, tfdsname_error **error)
{
    g_auto(tn_namer) namer = {dataset, file_format, true};
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(tn_claim));
    const tfdsname_template *tmpl = tn_namer_template(&namer, split);
    tn_run first;
    if (tmpl)
        tn_name_shards(&namer, split, 0, 1, &first);
    g_autofree char *shape = tmpl ? shape_of(first.path) : NULL;
    const GArray *places = tmpl ? g_hash_table_lookup(inventory->by_shape, shape) : NULL;
    /* With its first shard there, a split is not numbered in some other way. */
    if (!tmpl || (places && split->shards && split->shards <= places->len &&
                  tn_entries_find(inventory->entries, first.path)))
        claim_declared(inventory->entries, &namer, split, claims);
    else if (places &&
             !claim_fitting(inventory->entries, places, tmpl, split->shards, claims, error))
        return NULL;
    return g_steal_pointer(&claims);
}

/* A name with all its numbers made alike. */
static char *skeleton_of(const char *path)
{
    GString *skeleton = g_string_new(NULL);
    for (; *path; path = MAX(tn_skip_digits(path), path + 1))
        g_string_append_c(skeleton, tn_is_digit(*path) ? '0' : *path);
    return g_string_free(skeleton, FALSE);
}

/* Whether a file belongs to another dataset of TFDS, which lies inside this one. */
static bool is_in_other_dataset(const tn_inventory *inventory, const tfdsname_dataset *dataset,
                                const char *relative)
{
    for (const char *slash = strchr(relative, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *manifest = g_strdup_printf("%.*s/%s", (int)(slash - relative), relative,
                                                    tn_path_name(dataset->manifest));
        if (tn_entries_find(inventory->entries, manifest))
            return true;
    }
    return false;
}

void tn_find_strays(const tn_inventory *inventory, const tfdsname_dataset *dataset, tn_role *roles)
{
    const tn_layout *layout = dataset->layout;
    g_autoptr(GHashTable) skeletons = tn_text_set_new();
    for (const tn_split *split = dataset->splits;
         dataset->dirs && split < dataset->splits + dataset->split_count; split++) {
        for (uint64_t i = 0; i < split->shards; i++) {
            g_hash_table_add(skeletons, skeleton_of(split->listed[i].path));
            if (split->unpacked && split->unpacked[i].path)
                g_hash_table_add(skeletons, skeleton_of(split->unpacked[i].path));
        }
    }
    for (guint i = 0; i < inventory->entries->len; i++) {
        const tn_entry *entry = &g_array_index(inventory->entries, tn_entry, i);
        const char *name = tn_path_name(entry->name);
        if (roles[i] == TN_SHARD || entry->kind != TN_FILE)
            continue;
        g_autofree char *skeleton = dataset->dirs ? skeleton_of(entry->name) : NULL;
        /* Beside a model's shards lie other weights, such as an adapter's. */
        bool is_alike = dataset->dirs ? g_hash_table_contains(skeletons, skeleton) ||
                                            (!layout->has_alternatives && *name != '_' &&
                                             tn_equal(tn_format_name(name), dataset->file_format))
                                      : tn_find_total(name, strlen(name), &(tn_numbering){0}) &&
                                            !is_in_other_dataset(inventory, dataset, entry->name);
        if (*name == '.' || (*layout->companions && tn_wildcard_fits(*layout->companions, name)))
            roles[i] = TN_LEFT_BESIDE;
        else if (is_alike)
            roles[i] = TN_STRAY;
    }
}

static char *listed_pattern(tn_namer *namer, const tn_split *split, const GArray *series)
{
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    for (guint i = 0; i < series->len; i++) {
        for (tn_series one = g_array_index(series, tn_series, i); one.count;
             one.count--, one.first += one.step) {
            tn_run run;
            tn_name_shards(namer, split, one.first, 1, &run);
            tfdsname_sets_add(sets, run.path, run.length, NULL);
        }
    }
    GString *out = g_string_new(NULL);
    for (size_t i = 0, count = tfdsname_sets_finish(sets); i < count; i++) {
        g_autofree char *pattern = tfdsname_sets_pattern(sets, i, 0);
        g_string_append_printf(out, "%s%s", i ? "::" : "", pattern);
    }
    return g_string_free(out, FALSE);
}

char *tn_shards_pattern(const tfdsname_dataset *dataset, const tn_split *split,
                        const GArray *series)
{
    g_auto(tn_namer) namer = {dataset, dataset->file_format};
    const tfdsname_template *tmpl = tn_namer_template(&namer, split);
    if (!tmpl)
        return listed_pattern(&namer, split, series);
    tn_run run;
    tn_name_shards(&namer, split, 0, 1, &run);
    if (tn_template_uses(tmpl, TN_VAR_INDEX) == 1)
        return tn_series_pattern(run.path, run.digits_start, series, run.path + run.digits_end);
    /* A repeated index has to be spelled out, as far as a pattern can go. */
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < series->len; i++) {
        tn_series one = g_array_index(series, tn_series, i);
        for (; one.count && out->len < TN_MAX_PATTERN; one.count--, one.first += one.step) {
            tn_name_shards(&namer, split, one.first, 1, &run);
            g_autoptr(GString) item = g_string_new(NULL);
            tn_escape_pattern(item, run.path, run.length, 0);
            g_string_append_printf(out, "%s%s", out->len ? "::" : "", item->str);
        }
    }
    return out->len < TN_MAX_PATTERN
               ? g_strdup(out->str)
               : tfdsname_template_describe(tmpl, TFDSNAME_AS_GLOB, TFDSNAME_UNKNOWN, split->shards,
                                            NULL, NULL);
}
