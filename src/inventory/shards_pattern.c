/* A pattern for some of a split's shards. */
#include "base/limits.h"
#include "inventory/inventory.h"
#include "pattern/escape.h"
#include "sets/set.h"

static tfdsname_sets *listed_sets(tn_namer *namer, const tn_split *split, const GArray *series)
{
    tfdsname_sets *sets = tfdsname_sets_new();
    for (guint i = 0; i < series->len; i++) {
        for (tn_series one = g_array_index(series, tn_series, i); one.count;
             one.count--, one.first += one.step) {
            tn_run run;
            tn_name_shards(namer, split, one.first, 1, &run);
            tfdsname_sets_add(sets, run.path, run.length, NULL);
        }
    }
    return sets;
}

static void add_number(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED size_t length, tn_index index,
                       void *numbers)
{
    tn_series_append(numbers, (tn_series){index.value, 1, 1, index.width});
}

GArray *tn_shards_numbers(const tfdsname_dataset *dataset, const tn_split *split, GArray *series)
{
    g_auto(tn_namer) namer = {dataset, dataset->file_format};
    if (tn_namer_template(&namer, split))
        return g_array_ref(series);
    g_autoptr(tfdsname_sets) sets = listed_sets(&namer, split, series);
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(tn_series));
    if (tfdsname_sets_finish(sets) == 1 && tn_sets_at(sets, 0)->indexes.count)
        tn_set_each(tn_sets_at(sets, 0), add_number, numbers);
    return numbers;
}

static char *listed_pattern(tn_namer *namer, const tn_split *split, const GArray *series)
{
    g_autoptr(tfdsname_sets) sets = listed_sets(namer, split, series);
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
