#include "lookup/scan.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/path.h"
#include "name/reference.h"
#include "name/version.h"

char *tn_spell_reference(const char *namespace, const char *name, const char *config,
                         const char *version)
{
    g_autofree char *rest = tn_reference_text(name, config, version);
    return namespace ? g_strconcat(namespace, ":", rest, NULL) : g_steal_pointer(&rest);
}

tn_found *tn_found_new(const char *namespace, const char *name, const char *config,
                       const char *version, const char *dir, const char *reference)
{
    g_autofree char *spelled =
        reference ? NULL : tn_spell_reference(namespace, name, config, version);
    const char *texts[] = {namespace, name, config, version, reference ? reference : spelled, dir};
    size_t size = sizeof(tn_found);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        size += texts[i] ? strlen(texts[i]) + 1 : 0;
    tn_found *found = g_malloc(size);
    char *at = (char *)(found + 1);
    const char **places[] = {&found->parts[TFDSNAME_PART_NAMESPACE],
                             &found->parts[TFDSNAME_PART_NAME],
                             &found->parts[TFDSNAME_PART_CONFIG],
                             &found->parts[TFDSNAME_PART_VERSION],
                             &found->reference,
                             &found->dir};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        *places[i] = texts[i] ? at : NULL;
        at = texts[i] ? g_stpcpy(at, texts[i]) + 1 : at;
    }
    return found;
}

typedef struct {
    tn_store *store;
    GPtrArray *found;
    tfdsname_error **problems; /* the end of the list */
} scanner;

static tfdsname_error **next_problem(scanner *scan)
{
    return scan->problems = tn_list_end(scan->problems);
}

/* Adds `dir` if it is a dataset. Returns whether it may be a config's directory instead. */
static bool visit(scanner *scan, const char *dir, const char *name, const char *config,
                  const char *leaf)
{
    bool holds = false;
    if (tn_version_is_exact(leaf) &&
        !tn_is_dataset_dir(scan->store, dir, &holds, next_problem(scan)))
        return false;
    if (holds)
        g_ptr_array_add(scan->found, tn_found_new(NULL, name, config, leaf, dir, NULL));
    return !holds;
}

/* Scans the directory of a name or, if `config` is not NULL, of that config of it. */
static void scan_dir(scanner *scan, const char *dir, const char *name, const char *config)
{
    g_autoptr(GArray) entries = tn_store_list(scan->store, dir, next_problem(scan));
    for (guint i = 0; entries && i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        g_autofree char *below = tn_path_join(dir, entry->name);
        if (entry->kind == TN_DANGLING && tn_version_is_exact(entry->name))
            tn_warn(next_problem(scan), TFDSNAME_WARNING_BROKEN_LINK,
                    "%s is a symlink that leads nowhere", below);
        if (tn_is_searched(entry) && visit(scan, below, name, config, entry->name) && !config)
            scan_dir(scan, below, name, entry->name);
    }
}

/* Nearly all the time goes to the kernel, so cores share the names out, in batches. */
enum { NAMES_PER_BATCH = 64 };

typedef struct {
    tn_store *store;
    const char *data_dir;
    const GArray *entries;
    GPtrArray **found; /* these two by batch */
    tfdsname_error **problems;
} batches;

static void scan_batch(void *data, size_t batch)
{
    const batches *all = data;
    scanner scan = {all->store, all->found[batch] = g_ptr_array_new(), &all->problems[batch]};
    for (size_t i = batch * NAMES_PER_BATCH;
         i < MIN(all->entries->len, (batch + 1) * NAMES_PER_BATCH); i++) {
        const tn_entry *entry = &g_array_index(all->entries, tn_entry, i);
        g_autofree char *below = tn_path_join(all->data_dir, entry->name);
        if (tn_is_searched(entry) && !tn_is_never_dataset(entry->name))
            scan_dir(&scan, below, entry->name, NULL);
    }
}

static void scan_names(scanner *scan, const char *data_dir, const GArray *entries)
{
    size_t count = (entries->len - 1) / NAMES_PER_BATCH + 1;
    g_autofree GPtrArray **found = g_new0(GPtrArray *, count);
    g_autofree tfdsname_error **problems = g_new0(tfdsname_error *, count);
    tn_run_loop(&(tn_loop){count, tn_scheme_length(data_dir) ? 1 : 0, scan_batch, NULL,
                           &(batches){scan->store, data_dir, entries, found, problems}});
    for (size_t i = 0; i < count; i++) {
        g_ptr_array_extend_and_steal(scan->found, found[i]);
        tn_pass(next_problem(scan), &problems[i]);
    }
}

bool tn_scan(tn_store *store, const char *data_dir, const char *name, GPtrArray *found,
             tfdsname_error **problems, tfdsname_error **error)
{
    scanner scan = {store, found, problems};
    g_autofree char *top = name ? tn_path_join(data_dir, name) : g_strdup(data_dir);
    if (!tn_store_preload(store, top, error))
        return false;
    if (name) {
        scan_dir(&scan, top, name, NULL);
        return true;
    }
    g_autoptr(GArray) entries = tn_store_list(store, top, error);
    if (entries && entries->len)
        scan_names(&scan, top, entries);
    return entries != NULL;
}

void tn_found_set_namespace(GPtrArray *found, const char *namespace)
{
    for (guint i = 0; namespace && i < found->len; i++) {
        g_autofree tn_found *plain = found->pdata[i];
        found->pdata[i] = tn_found_new(namespace, plain->parts[TFDSNAME_PART_NAME],
                                       plain->parts[TFDSNAME_PART_CONFIG],
                                       plain->parts[TFDSNAME_PART_VERSION], plain->dir, NULL);
    }
}

static int compare_found(const void *first, const void *second)
{
    const char *const *a = (*(tn_found *const *)first)->parts;
    const char *const *b = (*(tn_found *const *)second)->parts;
    int order = strcmp(a[TFDSNAME_PART_NAME], b[TFDSNAME_PART_NAME]);
    if (!order)
        order = g_strcmp0(a[TFDSNAME_PART_CONFIG], b[TFDSNAME_PART_CONFIG]);
    const char *versions[] = {a[TFDSNAME_PART_VERSION], b[TFDSNAME_PART_VERSION]};
    if (!order)
        order = versions[0] && versions[1] ? tfdsname_version_compare(versions[0], versions[1])
                                           : g_strcmp0(versions[0], versions[1]);
    return order;
}

void tn_found_sort(GPtrArray *found)
{
    g_ptr_array_sort(found, compare_found);
}
