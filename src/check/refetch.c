/* The files to fetch or make again, and their numbers. */
#include "base/error.h"
#include "base/limits.h"
#include "base/path.h"
#include "check/report.h"
#include "sets/set.h"
#include "shard/paths.h"

typedef struct {
    const char *start;  /* to leave off */
    GHashTable *places; /* from a path to its place in the arrays, plus 1 */
    GArray *paths;
    GArray *indexes;
    tfdsname_sets *sets;
    const tn_set *set; /* whose members are being numbered */
} lister;

static const char *shortened(const lister *l, const char *path)
{
    return path + (g_str_has_prefix(path, l->start) ? strlen(l->start) : 0);
}

static void add_path(void *data, const char *whole)
{
    static const uint64_t unknown = TFDSNAME_UNKNOWN;
    lister *l = data;
    const char *path = shortened(l, whole);
    if (g_hash_table_contains(l->places, path) || strlen(path) > TFDSNAME_TEXT_MAX)
        return;
    char *copy = g_strdup(path);
    g_array_append_val(l->paths, copy);
    g_array_append_val(l->indexes, unknown);
    g_hash_table_insert(l->places, copy, GUINT_TO_POINTER(l->paths->len));
    tfdsname_sets_add(l->sets, whole, strlen(whole), NULL);
}

static void number_member(const char *path, G_GNUC_UNUSED size_t length, tn_index index, void *data)
{
    lister *l = data;
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(l->places, shortened(l, path)));
    uint64_t first = l->set->total == TFDSNAME_UNKNOWN ? 0 : l->set->first;
    if (place)
        g_array_index(l->indexes, uint64_t, place - 1) = index.value - first;
}

/* Part of a set need not show whether its names count from 0 or from 1. */
static bool has_known_start(const tfdsname_sets *sets, size_t i)
{
    const tn_set *set = tn_sets_at(sets, i);
    uint64_t first;
    uint64_t last;
    return set->total == TFDSNAME_UNKNOWN || set->first ||
           !tfdsname_sets_missing(sets, i, 0, &first, &last) || first > 0;
}

/* Only the names around a file tell which of the numbers in its own is the index. */
static void number_paths(lister *l, const tfdsname_report *report)
{
    for (guint i = 0; report->checked && i < report->checked->len; i++) {
        const char *path = report->checked->pdata[i];
        tfdsname_sets_add(l->sets, path, strlen(path), NULL);
    }
    for (size_t i = 0, count = tfdsname_sets_finish(l->sets); i < count; i++) {
        l->set = tn_sets_at(l->sets, i);
        if (l->set->indexes.count && (!report->is_part || has_known_start(l->sets, i)))
            tn_set_each(l->set, number_member, l);
    }
}

tfdsname_paths *tfdsname_report_refetch(const tfdsname_report *report, tfdsname_error **error)
{
    g_autofree char *start = tn_path_join(report->root ? report->root : "", "");
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) paths = tn_path_list_new();
    g_autoptr(GArray) indexes = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    lister l = {start, places, paths, indexes, sets};
    for (size_t i = 0; i < report->findings->len; i++) {
        if (tfdsname_report_needs_refetch(report, i) &&
            !tn_finding_each_file(report->findings->pdata[i],
                                  TN_MAX_LISTED - MIN(paths->len, TN_MAX_LISTED), add_path, &l)) {
            tn_fail(error, TFDSNAME_ERROR_LIMIT,
                    "the files to fetch are over the limit of 4 million");
            return NULL;
        }
    }
    number_paths(&l, report);
    return tn_paths_of_shards(g_array_ref(paths), g_array_ref(indexes));
}
