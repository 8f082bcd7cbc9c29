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
#include "rename/index.h"
#include "storage/change.h"

static bool enter(tfdsname_rename *self, tn_stage stage, tfdsname_error **error)
{
    g_autofree char *from = tn_journal_path(self->dir, self->stage, self->number);
    g_autofree char *to =
        stage == TN_NO_JOURNAL ? NULL : tn_journal_path(self->dir, stage, self->number);
    /* What this stage did must be durable before the journal says so, and that before the next. */
    if (!tn_sync_dir(self->dir, error) ||
        !(to ? tn_replace(from, to, error) : tn_remove_file(from, error)))
        return false;
    self->stage = stage;
    /* The last sync may fail, as the work is done. At worst, a crash then asks for an undo. */
    bool is_last = stage == TN_NO_JOURNAL || stage == TN_FINISHED;
    return tn_sync_dir(self->dir, is_last ? NULL : error) || is_last;
}

static char *staged_path(const tfdsname_rename *self, guint i)
{
    return g_strdup_printf("%s/" TN_STAGING_DIR "/%u", self->dir, i);
}

static const char *name_of(const tfdsname_rename *self, guint i, bool new_name)
{
    const tn_renaming *file = &g_array_index(self->journal.files, tn_renaming, i);
    return new_name ? file->to : file->from;
}

static bool open_staging(const tfdsname_rename *self, tfdsname_error **error)
{
    /* Files from a private directory must stay private on their way. */
    g_autoptr(GHashTable) accesses = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_hash_table_insert(accesses, TN_STAGING_DIR,
                        g_strdup_printf("0700 %u %u", geteuid(), getegid()));
    return tn_prepare_parents(self, self->dir, TN_STAGING_DIR "/", false, NULL, error) &&
           tn_make_parents(self->dir, TN_STAGING_DIR "/", accesses, error);
}

static bool sync_moves(const tfdsname_rename *self, bool new_names, tfdsname_error **error)
{
    g_autoptr(GHashTable) dirs = tn_text_set_new();
    g_hash_table_add(dirs, g_strdup(TN_STAGING_DIR));
    for (guint i = 0; i < self->journal.files->len; i++) {
        const char *name = name_of(self, i, new_names);
        for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
            g_hash_table_add(dirs, g_strndup(name, (size_t)(slash - name)));
    }
    return tn_sync_dirs(self->dir, dirs, error);
}

static bool close_staging(const tfdsname_rename *self, tfdsname_error **error)
{
    g_autofree char *draft = tn_path_join(self->dir, TN_STAGED_DRAFT);
    return tn_remove_file(draft, error) && tn_prune_parents(self->dir, TN_STAGING_DIR "/", error);
}

/* Takes the files that have their old or new names into the staging directory. */
static bool stage_files(const tfdsname_rename *self, bool new_names, tfdsname_error **error)
{
    for (guint i = 0; i < self->journal.files->len; i++) {
        g_autofree char *staged = staged_path(self, i);
        g_autofree char *named = tn_path_join(self->dir, name_of(self, i, new_names));
        struct stat inside = {0};
        struct stat outside = {.st_mode = S_IFREG};
        if (self->is_undo &&
            (!tn_examine(staged, &inside, error) || !tn_examine(named, &outside, error)))
            return false;
        /* With both there, the named one is a link left by half a move, or else somebody else's. */
        bool is_link =
            inside.st_mode && inside.st_ino == outside.st_ino && inside.st_dev == outside.st_dev;
        if (is_link ? !tn_remove_file(named, error)
                    : !inside.st_mode && outside.st_mode && !tn_replace(named, staged, error))
            return false;
    }
    return sync_moves(self, new_names, error);
}

static bool place_files(const tfdsname_rename *self, bool new_names, tfdsname_error **error)
{
    for (guint i = 0; i < self->journal.files->len; i++) {
        g_autofree char *staged = staged_path(self, i);
        g_autofree char *named = tn_path_join(self->dir, name_of(self, i, new_names));
        struct stat status = {.st_mode = S_IFREG};
        if ((self->is_undo && !tn_examine(staged, &status, error)) ||
            (status.st_mode && !(tn_make_parents(self->dir, name_of(self, i, new_names),
                                                 self->journal.accesses, error) &&
                                 tn_move(staged, named, error))))
            return false;
    }
    return sync_moves(self, new_names, error);
}

static bool write_draft(const char *draft, const char *like, GBytes *content,
                        tfdsname_error **error)
{
    int fd = tn_create_draft(draft, like, error);
    if (fd < 0)
        return false;
    bool written = tn_write(fd, draft, content, error);
    return (close(fd) == 0 || !written || tn_fail_errno(error, "write", draft)) && written;
}

static bool apply_edit(const tfdsname_rename *self, const char *base, const tn_edit *edit,
                       tfdsname_error **error)
{
    GBytes *wanted = tn_edit_target(self, edit);
    g_autofree char *path = tn_path_join(base, edit->path);
    g_autoptr(GBytes) now = NULL;
    if (!tn_read_content(self, base, edit->path, &now, error))
        return false;
    if (tn_same_content(now, wanted))
        return true;
    /* A failed rename that takes itself back keeps what another program wrote meanwhile. */
    if (!tn_same_content(now, tn_edit_source(self, edit)))
        return self->is_retreat ||
               tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s was changed meanwhile", path);
    if (!wanted)
        return tn_remove_file(path, error);
    g_autofree char *draft = tn_path_join(self->dir, TN_STAGED_DRAFT);
    g_autofree char *parent = tn_path_parent(path);
    return write_draft(draft, path, wanted, error) &&
           tn_make_parents(base, edit->path, self->journal.outer_accesses, error) &&
           (now ? tn_replace : tn_move)(draft, path, error) && tn_sync_dir(parent, error);
}

/* Offsets change before their index. So an undo that finds an index done can pass over both. */
static bool edit_manifests(const tfdsname_rename *self, tfdsname_error **error)
{
    for (guint i = 0; i < self->journal.indexes->len; i++) {
        const tn_edit *index = &g_array_index(self->journal.indexes, tn_edit, i);
        if (!tn_apply_offsets(self, index, error) || !apply_edit(self, self->dir, index, error))
            return false;
    }
    return apply_edit(self, self->dir, &self->journal.metadata, error);
}

/* Defaults that are created come before the move and the rest after it, so that the dataset's
 * name finds it all along. */
static bool edit_defaults(const tfdsname_rename *self, bool creations, tfdsname_error **error)
{
    for (guint i = 0; i < self->journal.defaults->len; i++) {
        const tn_edit *edit = &g_array_index(self->journal.defaults, tn_edit, i);
        if (!tn_edit_source(self, edit) == creations &&
            !apply_edit(self, self->data_dir, edit, error))
            return false;
    }
    return true;
}

static bool move_dir(tfdsname_rename *self, const char *relative, bool *crosses,
                     tfdsname_error **error)
{
    g_autofree char *target = tn_path_join(self->data_dir, relative);
    g_autofree char *parent = tn_path_parent(target);
    if (tn_equal(target, self->dir))
        return true;
    /* An undo may find the empty directory of half a move. */
    if (!tn_make_parents(self->data_dir, relative, self->journal.outer_accesses, error) ||
        (self->is_undo && !tn_remove_dir(target, error)))
        return false;
    if (!tn_move(self->dir, target, error)) {
        *crosses = errno == EXDEV;
        return false;
    }
    g_autofree char *old_parent = tn_path_parent(self->dir);
    g_free(self->dir);
    self->dir = g_steal_pointer(&target);
    return tn_sync_dir(parent, error) && tn_sync_dir(old_parent, error);
}

static bool change_data_dir(tfdsname_rename *self, bool *crosses, tfdsname_error **error)
{
    const tn_renaming *dir = &self->journal.dir;
    return !dir->from || (edit_defaults(self, true, error) &&
                          move_dir(self, self->is_undo ? dir->from : dir->to, crosses, error) &&
                          edit_defaults(self, false, error));
}

static bool prune_old_dirs(const tfdsname_rename *self, tfdsname_error **error)
{
    const tn_journal *journal = &self->journal;
    bool fine = true;
    for (guint i = 0; fine && i < journal->files->len; i++)
        fine = tn_prune_parents(self->dir, name_of(self, i, false), error);
    for (guint i = 0; fine && i < journal->defaults->len; i++)
        fine = tn_prune_parents(self->data_dir, g_array_index(journal->defaults, tn_edit, i).path,
                                error);
    return fine &&
           (!journal->dir.from || tn_prune_parents(self->data_dir, journal->dir.from, error));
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

static bool remove_new_dirs(const tfdsname_rename *self, tfdsname_error **error)
{
    const tn_journal *journal = &self->journal;
    g_autofree char *half_made =
        journal->dir.to ? tn_path_join(self->data_dir, journal->dir.to) : NULL;
    return remove_dirs(self->dir, journal->new_dirs, error) &&
           (!half_made || (tn_remove_dir(half_made, error) &&
                           remove_dirs(self->data_dir, journal->new_outer_dirs, error)));
}

static bool go_back(tfdsname_rename *self, tfdsname_error **error)
{
    if (self->stage == TN_FINISHED && !enter(self, TN_PLACING, error))
        return false;
    if (self->stage == TN_PLACING &&
        !(open_staging(self, error) && change_data_dir(self, &(bool){false}, error) &&
          edit_manifests(self, error) && stage_files(self, true, error) &&
          remove_new_dirs(self, error) && enter(self, TN_STAGING, error)))
        return false;
    if (self->stage == TN_STAGING &&
        !(open_staging(self, error) && place_files(self, false, error) &&
          close_staging(self, error)))
        return false;
    return enter(self, TN_NO_JOURNAL, error);
}

static bool go_forward(tfdsname_rename *self, tfdsname_error **error)
{
    bool crosses = false;
    if (enter(self, TN_STAGING, error) && open_staging(self, error) &&
        stage_files(self, false, error) && enter(self, TN_PLACING, error) &&
        place_files(self, true, error) && edit_manifests(self, error) &&
        change_data_dir(self, &crosses, error) && prune_old_dirs(self, error) &&
        close_staging(self, error) && enter(self, TN_FINISHED, error))
        return true;
    self->is_undo = self->is_retreat = true;
    if (!go_back(self, NULL) || !error)
        return false;
    /* A bind mount or an overlay looks like one file system until the move is tried. */
    if (crosses)
        tn_reword(error, TFDSNAME_ERROR_CONFLICT,
                  "the new place is on another file system, and a rename copies no bytes");
    return tn_reword(error, tfdsname_error_code(*error), "%p; all is as it was",
                     tn_message_of(*error));
}

/* The directory's lock holds on one machine, and the journal's over NFS too. */
static bool lock(int fd, const char *dir, tfdsname_error **error)
{
    return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           tn_fail(error, TFDSNAME_ERROR_CONFLICT, "another rename or undo of %s is running", dir);
}

/* Whether the journals and the metadata are still those that this was prepared from. */
static bool validate_current(const tfdsname_rename *self, tfdsname_error **error)
{
    tn_stage stage;
    unsigned finished;
    g_autoptr(GBytes) now = NULL;
    if (!tn_unfinished_stage(self->store, self->dir, &stage, error) ||
        !tn_count_finished(self->store, self->dir, &finished, error) ||
        !tn_read_content(self, self->dir, TN_TFDS_MANIFEST, &now, error))
        return false;
    bool same_journals = stage == (self->stage == TN_FINISHED ? TN_NO_JOURNAL : self->stage) &&
                         finished + !self->is_undo == self->number;
    const tn_edit *metadata = &self->journal.metadata;
    bool same_metadata = !metadata->before || tn_same_content(now, metadata->before) ||
                         (self->is_undo && tn_same_content(now, metadata->after));
    return (same_journals && same_metadata) ||
           tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s was changed since this was planned",
                   self->dir);
}

static bool rename_locked(tfdsname_rename *self, int *fd, tfdsname_error **error)
{
    g_autofree char *path = tn_journal_path(self->dir, TN_WRITING, 0);
    *fd = tn_create(path, error);
    if (*fd < 0)
        return false;
    self->stage = TN_WRITING;
    g_autoptr(GBytes) bytes = tn_journal_write(&self->journal);
    if ((bytes || tn_fail_memory(error, path)) && lock(*fd, self->dir, error) &&
        validate_current(self, error) && tn_write(*fd, path, bytes, error))
        return go_forward(self, error);
    if (tn_remove_file(path, NULL))
        self->stage = TN_NO_JOURNAL;
    return false;
}

static bool undo_locked(tfdsname_rename *self, int *fd, tfdsname_error **error)
{
    g_autofree char *path = tn_journal_path(self->dir, self->stage, self->number);
    *fd = open(path, O_RDWR | O_CLOEXEC);
    if (*fd < 0 && errno == EACCES)
        *fd = open(path, O_RDONLY | O_CLOEXEC);
    return (*fd >= 0 || tn_fail_errno(error, "open", path)) && lock(*fd, self->dir, error) &&
           validate_current(self, error) && go_back(self, error);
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
        tn_hint(error, "nothing is lost; remove the cause, then run {undo %s}", quoted);
    }
    if (journal >= 0)
        close(journal);
    close(dir);
    return done;
}
