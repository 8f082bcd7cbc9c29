/* A rename's moves of shards and their sidecars, in all of the dataset's formats. */
#include <inttypes.h>

#include "base/error.h"
#include "base/path.h"
#include "inventory/inventory.h"
#include "rename/rename.h"
#include "storage/change.h"

typedef struct {
    tfdsname_rename *self;
    const tn_inventory *inventory;
    GHashTable *sources; /* old name to new, for files that stay too */
    GHashTable *targets;
    char *new_dir;
} mover;

/* An absolute path with the symlinks of its parents resolved, as far as those exist. */
static char *resolved(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (tn_equal(parent, path))
        return g_strdup(path);
    g_autofree char *real =
        g_file_test(parent, G_FILE_TEST_EXISTS) ? tn_store_identity(parent) : resolved(parent);
    return g_canonicalize_filename(tn_path_name(path), real);
}

static char *link_end(const char *link, const char *text)
{
    g_autofree char *parent = tn_path_parent(link);
    g_autofree char *end = *text == '/' ? g_strdup(text) : tn_path_join(parent, text);
    g_autofree char *clean = tn_path_clean(end);
    return resolved(clean);
}

/* A symlink must lead to the same file from its new place. */
static bool validate_link(const mover *p, const char *from, const char *to, tfdsname_error **error)
{
    g_autofree char *old_path = tn_path_join(p->self->dir, from);
    g_autofree char *text =
        g_file_test(old_path, G_FILE_TEST_IS_SYMLINK) ? g_file_read_link(old_path, NULL) : NULL;
    if (!text)
        return true;
    g_autofree char *new_path = tn_path_join(p->new_dir, to);
    g_autofree char *old_end = link_end(old_path, text);
    g_autofree char *new_end = link_end(new_path, text);
    /* A file in the dataset goes along with the directory, perhaps under a new name. */
    g_autofree char *home = tn_store_identity(p->self->dir);
    if (g_str_has_prefix(old_end, home) && old_end[strlen(home)] == '/') {
        const char *relative = old_end + strlen(home) + 1;
        const char *renamed = g_hash_table_lookup(p->sources, relative);
        g_autofree char *moved = tn_path_join(p->new_dir, renamed ? renamed : relative);
        g_free(old_end);
        old_end = resolved(moved);
    }
    if (tn_equal(old_end, new_end))
        return true;
    tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s is a symlink that the rename would break",
            old_path);
    return tn_hint(error,
                   "put the file in its place, or an absolute link to a file outside the dataset");
}

static bool add_move(const mover *p, const char *from, const char *to, tfdsname_error **error)
{
    const char *known = g_hash_table_lookup(p->sources, from);
    if (known)
        return tn_equal(known, to) ||
               tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                       "%s belongs to two splits, and can't get two names", from);
    if (!g_hash_table_add(p->targets, g_strdup(to)))
        return tn_fail(error, TFDSNAME_ERROR_CONFLICT, "two files would get the name %s", to);
    g_hash_table_insert(p->sources, g_strdup(from), g_strdup(to));
    if (!tn_equal(from, to))
        g_array_append_vals(p->self->journal.files, &(tn_renaming){g_strdup(from), g_strdup(to)},
                            1);
    return true;
}

static bool add_split(const mover *p, const tfdsname_dataset *before, const tfdsname_dataset *after,
                      size_t i, const char *format, tfdsname_error **error)
{
    const tn_split *split = &before->splits[i];
    g_autoptr(GArray) claims = tn_claim_files(p->inventory, before, split, format, error);
    g_auto(tn_namer) namer = {after, format, true};
    uint64_t found = 0;
    for (guint k = 0; claims && k < claims->len; k++) {
        const tn_claim *claim = &g_array_index(claims, tn_claim, k);
        const tn_entry *entry = &g_array_index(p->inventory->entries, tn_entry, claim->entry);
        if (!tn_is_declared(claim, split) || entry->kind != TN_FILE)
            continue;
        found++;
        tn_run run;
        tn_name_shards(&namer, &after->splits[i], claim->index, 1, &run);
        const char *to = run.path;
        g_autofree char *sidecar = g_strconcat(entry->name, TN_SIDECAR_SUFFIX, NULL);
        g_autofree char *new_sidecar = g_strconcat(to, TN_SIDECAR_SUFFIX, NULL);
        if (!add_move(p, entry->name, to, error) ||
            (tn_entries_find(p->inventory->entries, sidecar) &&
             !add_move(p, sidecar, new_sidecar, error)))
            return false;
    }
    if (!claims || found == split->shards || !tn_equal(format, before->file_format))
        return claims != NULL;
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
            "%" PRIu64 " of the %" PRIu64 " shards of '%s' are missing from %s",
            split->shards - found, split->shards, split->name, before->dir);
    return tn_hint(error, "{check} names them");
}

static bool validate_move(const mover *p, const tn_renaming *move, tfdsname_error **error)
{
    tfdsname_rename *self = p->self;
    g_auto(GStrv) components = g_strsplit(move->to, "/", -1);
    for (char **name = components; *name; name++) {
        if (strlen(*name) > NAME_MAX)
            return tn_fail(error, TFDSNAME_ERROR_LIMIT, "the name %s is over the limit of %d bytes",
                           *name, NAME_MAX);
    }
    g_autofree char *target = tn_path_join(self->dir, move->to);
    struct stat status;
    guint known = self->journal.new_dirs->len;
    if (!tn_examine(target, &status, error) ||
        !tn_prepare_parents(self, self->dir, move->from, false, NULL, error) ||
        !tn_prepare_parents(self, self->dir, move->to, false, self->journal.new_dirs, error))
        return false;
    tn_prepare_accesses(self->dir, move->from, move->to, self->journal.accesses);
    bool taken = (status.st_mode && !g_hash_table_contains(p->sources, move->to)) ||
                 g_str_has_prefix(move->to, TN_JOURNAL_PREFIX) ||
                 g_str_has_prefix(move->from, TN_JOURNAL_PREFIX);
    for (guint i = known; i < self->journal.new_dirs->len; i++)
        taken |= g_hash_table_contains(p->targets, self->journal.new_dirs->pdata[i]);
    return !taken || tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s is taken", target);
}

static void drop_repeats(GPtrArray *texts)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    guint kept = 0;
    for (guint i = 0; i < texts->len; i++) {
        g_autofree char *text = g_steal_pointer(&texts->pdata[i]);
        if (!g_hash_table_contains(seen, text)) {
            g_hash_table_add(seen, text);
            texts->pdata[kept++] = g_steal_pointer(&text);
        }
    }
    g_ptr_array_set_size(texts, (int)kept);
}

bool tn_prepare_files(tfdsname_rename *self, const tfdsname_dataset *before,
                      const tfdsname_dataset *after, tfdsname_error **error)
{
    g_auto(tn_inventory) files = {0};
    if (!tn_inventory_init(&files, self->store, before, error))
        return false;
    const GArray *inventory = files.entries;
    g_autoptr(GHashTable) sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) targets = tn_text_set_new();
    g_autofree char *new_dir = self->journal.dir.to
                                   ? tn_path_join(self->data_dir, self->journal.dir.to)
                                   : g_strdup(self->dir);
    const mover p = {self, &files, sources, targets, new_dir};
    for (size_t i = 0; i < before->split_count; i++) {
        for (guint k = 0; k < before->formats->len; k++) {
            if (!add_split(&p, before, after, i, before->formats->pdata[k], error))
                return false;
        }
    }
    for (guint i = 0; i < self->journal.files->len; i++) {
        if (!validate_move(&p, &g_array_index(self->journal.files, tn_renaming, i), error))
            return false;
    }
    for (guint i = 0; i < inventory->len; i++) {
        const char *name = g_array_index(inventory, tn_entry, i).name;
        const char *renamed = g_hash_table_lookup(sources, name);
        if (g_array_index(inventory, tn_entry, i).kind != TN_DANGLING &&
            !validate_link(&p, name, renamed ? renamed : name, error))
            return false;
    }
    drop_repeats(self->journal.new_dirs);
    drop_repeats(self->journal.new_outer_dirs);
    return true;
}
