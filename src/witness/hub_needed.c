/* Which absent files of a Hub repository are lost: those of a set or a card's split of which some
 * files are here, unless those make up whole other configs. */
#include "base/extensions.h"
#include "base/limits.h"
#include "base/path.h"
#include "card/card.h"
#include "pattern/glob.h"
#include "sets/set.h"
#include "witness/hub.h"
#include "witness/hub_tree.h"

#define CARD "README.md"

/* A group is an array of the tn_tree_file that belong together. */
static GPtrArray *groups_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

/* The first of the files whose path is not below `path`. */
static guint first_from(const GArray *files, const char *path)
{
    guint low = 0;
    for (guint high = files->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (strcmp(g_array_index(files, tn_tree_file, middle).path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_matches(GPtrArray *group, GArray *files, const char *dir, const char *pattern)
{
    g_autofree char *joined = g_strconcat(dir ? dir : ".", "/", pattern, NULL);
    g_autofree char *clean = tn_path_clean(joined);
    g_auto(GStrv) glob = tn_glob_parse(clean, NULL);
    g_autofree char *start = g_strndup(clean, strcspn(clean, "*?["));
    for (guint i = first_from(files, start); glob && i < files->len; i++) {
        tn_tree_file *file = &g_array_index(files, tn_tree_file, i);
        if (!g_str_has_prefix(file->path, start))
            break;
        if (tn_glob_fits(glob, file->path) && tn_hub_is_data(file->path))
            g_ptr_array_add(group, file);
    }
}

static void add_config(GPtrArray *groups, GArray *files, const tn_card_config *config)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < config->splits->len; i++) {
        const GPtrArray *patterns = g_array_index(config->splits, tn_card_split, i).patterns;
        GPtrArray *group = g_ptr_array_new();
        for (guint k = 0; k < patterns->len; k++)
            add_matches(group, files, config->data_dir, patterns->pdata[k]);
        g_ptr_array_extend(all, group, NULL, NULL);
        g_ptr_array_add(groups, group);
    }
    for (guint i = 0; i < all->len; i++) {
        if (!((tn_tree_file *)all->pdata[i])->is_here)
            return;
    }
    for (guint i = 0; i < all->len; i++)
        ((tn_tree_file *)all->pdata[i])->is_in_whole_config = true;
}

/* What is wrong with a card is reported when its layout loads it. */
static void add_card_splits(GPtrArray *groups, GArray *files, tn_inspection *inspection)
{
    g_autofree char *path = tn_path_join(inspection->dir, CARD);
    size_t length;
    g_autofree char *text = tn_store_read(inspection->store, path, TN_MAX_JSON, &length, NULL);
    g_autoptr(tn_card) card = text ? tn_card_parse(text, length, NULL) : NULL;
    for (guint i = 0; card && i < card->configs->len; i++)
        add_config(groups, files, card->configs->pdata[i]);
}

typedef struct {
    GArray *files;
    GPtrArray *group;
    tn_index least;
} members;

static void add_member(const char *path, G_GNUC_UNUSED size_t length, tn_index index, void *data)
{
    members *m = data;
    guint at = first_from(m->files, path);
    if (at < m->files->len)
        g_ptr_array_add(m->group, &g_array_index(m->files, tn_tree_file, at));
    if (index.value < m->least.value)
        m->least = index;
}

/* People fetch one year, one step, or one quantization such as Q4_0, so those are not shards. */
static bool numbers_shards(const tn_set *set, tn_index least)
{
    bool is_weights = tn_path_roles(tn_set_suffix(set)) & (TN_WEIGHTS | TN_MARKED);
    return set->total != TFDSNAME_UNKNOWN ||
           (least.value <= 1 && !tn_ends_in_step(tn_set_prefix(set), set->prefix_length) &&
            (least.width > 1 || !is_weights));
}

static void add_sets(GPtrArray *groups, GArray *files)
{
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    for (guint i = 0; i < files->len; i++) {
        const char *path = g_array_index(files, tn_tree_file, i).path;
        if (tn_hub_is_data(path))
            tfdsname_sets_add(sets, path, strlen(path), NULL);
    }
    /* Names in which two numbers vary, such as 003_00001.parquet, are one group. */
    g_autoptr(GHashTable) by_firsts = g_hash_table_new(NULL, NULL);
    for (size_t i = 0, count = tfdsname_sets_finish(sets); i < count; i++) {
        const tn_set *set = tn_sets_at(sets, i);
        g_autoptr(GPtrArray) group = g_ptr_array_new();
        members m = {files, group, {UINT64_MAX}};
        tn_set_each(set, add_member, &m);
        if (!numbers_shards(set, m.least))
            continue;
        g_ptr_array_add(groups, g_ptr_array_ref(group));
        if (!set->firsts || set->firsts->first > 1)
            continue;
        GPtrArray *joined = g_hash_table_lookup(by_firsts, set->firsts);
        if (!joined) {
            g_ptr_array_add(groups, joined = g_ptr_array_new());
            g_hash_table_insert(by_firsts, (void *)set->firsts, joined);
        }
        g_ptr_array_extend(joined, group, NULL, NULL);
    }
}

static void mark_group(const GPtrArray *group)
{
    bool is_begun = false;
    for (guint i = 0; !is_begun && i < group->len; i++) {
        const tn_tree_file *file = group->pdata[i];
        is_begun = file->is_here && !file->is_in_whole_config;
    }
    for (guint i = 0; is_begun && i < group->len; i++) {
        tn_tree_file *file = group->pdata[i];
        file->is_needed = !file->is_here;
    }
}

void tn_hub_mark_needed(tn_inspection *inspection, GArray *files)
{
    g_autoptr(GPtrArray) groups = groups_new();
    add_card_splits(groups, files, inspection);
    add_sets(groups, files);
    for (guint i = 0; i < groups->len; i++)
        mark_group(groups->pdata[i]);
}
