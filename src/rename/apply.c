/*
 * Carrying out a rename or an undo. Files go through a staging directory, so that names can swap.
 * The journal's stage then tells where any file can be, with no record or fsync for each one.
 * Undo runs the same steps backwards, and each of them can be repeated.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"
#include "rename/rename.h"
#include "storage/change.h"

static bool enter(tfdsname_rename *plan, tn_stage stage, tfdsname_error **error)
{
    g_autofree char *from = tn_journal_path(plan->dir, plan->stage, plan->number);
    g_autofree char *to =
        stage == TN_NO_JOURNAL ? NULL : tn_journal_path(plan->dir, stage, plan->number);
    /* What this stage did must be durable before the journal says so, and that before the next. */
    if (!tn_sync_dir(plan->dir, error) ||
        !(to ? tn_replace(from, to, error) : tn_remove_file(from, error)))
        return false;
    plan->stage = stage;
    /* A failure after the last step would only mislead. At worst, a crash then asks for an undo. */
    bool is_last = stage == TN_NO_JOURNAL || stage == TN_FINISHED;
    return tn_sync_dir(plan->dir, is_last ? NULL : error) || is_last;
}

static char *staged_path(const tfdsname_rename *plan, guint i)
{
    return g_strdup_printf("%s/" TN_STAGING_DIR "/%u", plan->dir, i);
}

static const char *name_of(const tfdsname_rename *plan, guint i, bool new_name)
{
    const tn_renaming *file = &g_array_index(plan->journal.files, tn_renaming, i);
    return new_name ? file->to : file->from;
}

static bool open_staging(const tfdsname_rename *plan, tfdsname_error **error)
{
    /* Files from a private directory must stay private on their way. */
    g_autoptr(GHashTable) accesses = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_hash_table_insert(accesses, TN_STAGING_DIR,
                        g_strdup_printf("0700 %u %u", geteuid(), getegid()));
    return tn_prepare_parents(plan, plan->dir, TN_STAGING_DIR "/", false, NULL, error) &&
           tn_make_parents(plan->dir, TN_STAGING_DIR "/", accesses, error);
}

static bool sync_moves(const tfdsname_rename *plan, bool new_names, tfdsname_error **error)
{
    g_autoptr(GHashTable) dirs = tn_text_set_new();
    g_hash_table_add(dirs, g_strdup(TN_STAGING_DIR));
    for (guint i = 0; i < plan->journal.files->len; i++) {
        const char *name = name_of(plan, i, new_names);
        for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
            g_hash_table_add(dirs, g_strndup(name, (size_t)(slash - name)));
    }
    return tn_sync_dirs(plan->dir, dirs, error);
}

static bool close_staging(const tfdsname_rename *plan, tfdsname_error **error)
{
    g_autofree char *draft = tn_path_join(plan->dir, TN_STAGING_DIR "/draft");
    return tn_remove_file(draft, error) && tn_prune_parents(plan->dir, TN_STAGING_DIR "/", error);
}

/* Takes the files that have their old or new names into the staging directory. */
static bool stage_files(const tfdsname_rename *plan, bool new_names, tfdsname_error **error)
{
    for (guint i = 0; i < plan->journal.files->len; i++) {
        g_autofree char *staged = staged_path(plan, i);
        g_autofree char *named = tn_path_join(plan->dir, name_of(plan, i, new_names));
        struct stat inside = {0};
        struct stat outside = {.st_mode = S_IFREG};
        if (plan->is_undo &&
            (!tn_examine(staged, &inside, error) || !tn_examine(named, &outside, error)))
            return false;
        /* With both there, the named one is a link left by half a move, or else somebody else's. */
        bool is_link =
            inside.st_mode && inside.st_ino == outside.st_ino && inside.st_dev == outside.st_dev;
        if (is_link ? !tn_remove_file(named, error)
                    : !inside.st_mode && outside.st_mode && !tn_replace(named, staged, error))
            return false;
    }
    return sync_moves(plan, new_names, error);
}

static bool place_files(const tfdsname_rename *plan, bool new_names, tfdsname_error **error)
{
    for (guint i = 0; i < plan->journal.files->len; i++) {
        g_autofree char *staged = staged_path(plan, i);
        g_autofree char *named = tn_path_join(plan->dir, name_of(plan, i, new_names));
        struct stat status = {.st_mode = S_IFREG};
        if ((plan->is_undo && !tn_examine(staged, &status, error)) ||
            (status.st_mode && !(tn_make_parents(plan->dir, name_of(plan, i, new_names),
                                                 plan->journal.accesses, error) &&
                                 tn_move(staged, named, error))))
            return false;
    }
    return sync_moves(plan, new_names, error);
}

static bool write_draft(const char *draft, const char *like, GBytes *content,
                        tfdsname_error **error)
{
    int fd = tn_remove_file(draft, error) ? tn_create(draft, error) : -1;
    if (fd < 0)
        return false;
    g_autofree char *access = tn_access_of(like);
    if (access)
        tn_set_access(draft, access);
    bool written = tn_write(fd, draft, content, error);
    return (close(fd) == 0 || !written || tn_fail_errno(error, "write", draft)) && written;
}

static bool apply_edit(const tfdsname_rename *plan, const char *base, const tn_edit *edit,
                       tfdsname_error **error)
{
    GBytes *wanted = plan->is_undo ? edit->before : edit->after;
    g_autofree char *path = tn_path_join(base, edit->path);
    g_autoptr(GBytes) now = NULL;
    if (!tn_read_content(plan, base, edit->path, &now, error))
        return false;
    if (tn_same_content(now, wanted))
        return true;
    /* A failed rename that takes itself back leaves another's edit as it is. */
    if (!tn_same_content(now, plan->is_undo ? edit->after : edit->before))
        return plan->is_retreat ||
               tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s was changed meanwhile", path);
    if (!wanted)
        return tn_remove_file(path, error);
    g_autofree char *draft = tn_path_join(plan->dir, TN_STAGING_DIR "/draft");
    g_autofree char *parent = tn_path_parent(path);
    return write_draft(draft, path, wanted, error) &&
           tn_make_parents(base, edit->path, plan->journal.outer_accesses, error) &&
           (now ? tn_replace : tn_move)(draft, path, error) && tn_sync_dir(parent, error);
}

/* Defaults that are created come before the move and the rest after it, so that the dataset's
 * name finds it all along. */
static bool edit_defaults(const tfdsname_rename *plan, bool creations, tfdsname_error **error)
{
    for (guint i = 0; i < plan->journal.defaults->len; i++) {
        const tn_edit *edit = &g_array_index(plan->journal.defaults, tn_edit, i);
        if (!(plan->is_undo ? edit->after : edit->before) == creations &&
            !apply_edit(plan, plan->data_dir, edit, error))
            return false;
    }
    return true;
}

static bool move_dir(tfdsname_rename *plan, const char *relative, bool *crosses,
                     tfdsname_error **error)
{
    g_autofree char *target = tn_path_join(plan->data_dir, relative);
    g_autofree char *parent = tn_path_parent(target);
    if (tn_equal(target, plan->dir))
        return true;
    /* An undo may find the empty directory of half a move. */
    if (!tn_make_parents(plan->data_dir, relative, plan->journal.outer_accesses, error) ||
        (plan->is_undo && !tn_remove_dir(target, error)))
        return false;
    if (!tn_move(plan->dir, target, error)) {
        *crosses = errno == EXDEV;
        return false;
    }
    g_autofree char *old_parent = tn_path_parent(plan->dir);
    g_free(plan->dir);
    plan->dir = g_steal_pointer(&target);
    return tn_sync_dir(parent, error) && tn_sync_dir(old_parent, error);
}

static bool change_data_dir(tfdsname_rename *plan, bool *crosses, tfdsname_error **error)
{
    const tn_renaming *dir = &plan->journal.dir;
    return !dir->from || (edit_defaults(plan, true, error) &&
                          move_dir(plan, plan->is_undo ? dir->from : dir->to, crosses, error) &&
                          edit_defaults(plan, false, error));
}

static bool prune_old_dirs(const tfdsname_rename *plan, tfdsname_error **error)
{
    const tn_journal *journal = &plan->journal;
    bool fine = true;
    for (guint i = 0; fine && i < journal->files->len; i++)
        fine = tn_prune_parents(plan->dir, name_of(plan, i, false), error);
    for (guint i = 0; fine && i < journal->defaults->len; i++)
        fine = tn_prune_parents(plan->data_dir, g_array_index(journal->defaults, tn_edit, i).path,
                                error);
    return fine &&
           (!journal->dir.from || tn_prune_parents(plan->data_dir, journal->dir.from, error));
}

static bool remove_dirs(const char *base, const GPtrArray *dirs, tfdsname_error **error)
{
    for (guint i = dirs->len; i-- > 0;) {
        g_autofree char *dir = tn_path_join(base, dirs->pdata[i]);
        if (!tn_remove_dir(dir, error))
            return false;
    }
    return true;
}

static bool remove_new_dirs(const tfdsname_rename *plan, tfdsname_error **error)
{
    const tn_journal *journal = &plan->journal;
    g_autofree char *half_made =
        journal->dir.to ? tn_path_join(plan->data_dir, journal->dir.to) : NULL;
    return remove_dirs(plan->dir, journal->new_dirs, error) &&
           (!half_made || (tn_remove_dir(half_made, error) &&
                           remove_dirs(plan->data_dir, journal->new_outer_dirs, error)));
}

static bool go_back(tfdsname_rename *plan, tfdsname_error **error)
{
    if (plan->stage == TN_FINISHED && !enter(plan, TN_PLACING, error))
        return false;
    if (plan->stage == TN_PLACING &&
        !(open_staging(plan, error) && change_data_dir(plan, &(bool){false}, error) &&
          apply_edit(plan, plan->dir, &plan->journal.metadata, error) &&
          stage_files(plan, true, error) && remove_new_dirs(plan, error) &&
          enter(plan, TN_STAGING, error)))
        return false;
    if (plan->stage == TN_STAGING &&
        !(open_staging(plan, error) && place_files(plan, false, error) &&
          close_staging(plan, error)))
        return false;
    return enter(plan, TN_NO_JOURNAL, error);
}

static bool go_forward(tfdsname_rename *plan, tfdsname_error **error)
{
    bool crosses = false;
    if (enter(plan, TN_STAGING, error) && open_staging(plan, error) &&
        stage_files(plan, false, error) && enter(plan, TN_PLACING, error) &&
        place_files(plan, true, error) &&
        apply_edit(plan, plan->dir, &plan->journal.metadata, error) &&
        change_data_dir(plan, &crosses, error) && prune_old_dirs(plan, error) &&
        close_staging(plan, error) && enter(plan, TN_FINISHED, error))
        return true;
    plan->is_undo = plan->is_retreat = true;
    if (!go_back(plan, NULL) || !error)
        return false;
    /* A bind mount or an overlay looks like one file system until the move is tried. */
    if (crosses)
        tn_reword(error, TFDSNAME_ERROR_CONFLICT,
                  "the new place is on another file system, and a rename copies no bytes");
    return tn_reword(error, tfdsname_error_code(*error), "%s; all is as it was",
                     tfdsname_error_message(*error));
}

/* The directory's lock holds on one machine, and the journal's over NFS too. */
static bool lock(int fd, const char *dir, tfdsname_error **error)
{
    return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           tn_fail(error, TFDSNAME_ERROR_CONFLICT, "another rename or undo of %s is running", dir);
}

/* Whether the journals and the metadata are still those that the plan was made from. */
static bool validate_current(const tfdsname_rename *plan, tfdsname_error **error)
{
    tn_stage stage;
    g_autoptr(GBytes) now = NULL;
    if (!tn_unfinished_stage(plan->store, plan->dir, &stage, error) ||
        !tn_read_content(plan, plan->dir, TN_TFDS_MANIFEST, &now, error))
        return false;
    bool same_journals = stage == (plan->stage == TN_FINISHED ? TN_NO_JOURNAL : plan->stage) &&
                         tn_finished_count(plan->store, plan->dir) + !plan->is_undo == plan->number;
    const tn_edit *metadata = &plan->journal.metadata;
    bool same_metadata = !metadata->before || tn_same_content(now, metadata->before) ||
                         (plan->is_undo && tn_same_content(now, metadata->after));
    return (same_journals && same_metadata) ||
           tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s was changed since this was planned",
                   plan->dir);
}

static bool rename_locked(tfdsname_rename *plan, int *fd, tfdsname_error **error)
{
    g_autofree char *path = tn_journal_path(plan->dir, TN_WRITING, 0);
    *fd = tn_create(path, error);
    if (*fd < 0)
        return false;
    plan->stage = TN_WRITING;
    g_autoptr(GBytes) bytes = tn_journal_write(&plan->journal);
    if (lock(*fd, plan->dir, error) && validate_current(plan, error) &&
        tn_write(*fd, path, bytes, error))
        return go_forward(plan, error);
    if (tn_remove_file(path, NULL))
        plan->stage = TN_NO_JOURNAL;
    return false;
}

static bool undo_locked(tfdsname_rename *plan, int *fd, tfdsname_error **error)
{
    g_autofree char *path = tn_journal_path(plan->dir, plan->stage, plan->number);
    *fd = open(path, O_RDWR | O_CLOEXEC);
    if (*fd < 0 && errno == EACCES)
        *fd = open(path, O_RDONLY | O_CLOEXEC);
    return (*fd >= 0 || tn_fail_errno(error, "open", path)) && lock(*fd, plan->dir, error) &&
           validate_current(plan, error) && go_back(plan, error);
}

bool tfdsname_rename_apply(tfdsname_rename *rename, tfdsname_error **error)
{
    if (rename->applied)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "a plan can be applied only once");
    rename->applied = true;
    if (!rename->is_undo && !rename->shown->len && !rename->edits->len)
        return true;
    int dir = open(rename->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0)
        return tn_fail_errno(error, "open", rename->dir);
    int journal = -1;
    bool done = lock(dir, rename->dir, error) &&
                (rename->is_undo ? undo_locked : rename_locked)(rename, &journal, error);
    if (!done && journal >= 0 && rename->stage != TN_NO_JOURNAL && rename->stage != TN_FINISHED) {
        g_autofree char *quoted = tn_quote(rename->dir);
        tn_hint(error, "nothing is lost; remove the cause, then run tfdsname undo %s", quoted);
    }
    if (journal >= 0)
        close(journal);
    close(dir);
    return done;
}
