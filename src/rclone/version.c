/*
 * rclone sends no If-Match, and the date in its answer is from a look-up before its GET. So the
 * object is looked up once more after the GET has begun. If it is still the listed version, then so
 * are the bytes.
 *
 * The server of rclone 1.60 tells no dates, so there a run of `rclone lsf` looks it up. Before an
 * object counts as changed, its directory is listed again, as some stores list another date than
 * they serve. All threads that are waiting for the same kind of run share one.
 */
#include "rclone/version.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/error.h"
#include "rclone/child.h"
#include "rclone/lsf.h"
#include "rclone/wait.h"

/* One run. It starts after the last thread has joined it. */
typedef struct {
    char *dir; /* as rclone names it */
    char **environment;
    GString *names; /* a line for each object to look up; or NULL to list them all */
    bool is_done;
    GHashTable *versions; /* by the path below `dir` */
    tfdsname_error *error;
} version_check;

static void check_clear(void *data)
{
    version_check *check = data;
    g_free(check->dir);
    g_strfreev(check->environment);
    if (check->names)
        g_string_free(check->names, TRUE);
    g_hash_table_unref(check->versions);
    tfdsname_error_free(check->error);
}

static void check_unref(version_check *check)
{
    g_atomic_rc_box_release_full(check, check_clear);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(version_check, check_unref)

static version_check *join(tn_rclone_session *session, const tn_rclone_place *place,
                           const char *dir, bool by_name)
{
    for (const GList *link = session->version_checks; link; link = link->next) {
        version_check *check = link->data;
        if (g_str_equal(check->dir, dir) && by_name == (check->names != NULL) &&
            g_strv_equal((const char *const *)check->environment,
                         (const char *const *)place->environment))
            return g_atomic_rc_box_acquire(check);
    }
    version_check *check = g_atomic_rc_box_new0(version_check);
    check->dir = g_strdup(dir);
    check->environment = g_strdupv(place->environment);
    check->names = by_name ? g_string_new(NULL) : NULL;
    check->versions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    session->version_checks =
        g_list_prepend(session->version_checks, g_atomic_rc_box_acquire(check));
    return check;
}

static void run(version_check *check, const tn_rclone_place *place)
{
    const char *all[] = {"lsf", TN_LSF_FORMAT, "--", check->dir, NULL};
    const char *named[] = {"lsf",
                           TN_LSF_FORMAT,
                           "--recursive",
                           "--no-traverse",
                           "--files-from-raw=-",
                           "--checkers=256",
                           "--",
                           check->dir,
                           NULL};
    g_autoptr(GString) lines = g_string_new(NULL);
    if (!tn_rclone_run(place, check->names ? named : all, check->names ? check->names->str : "",
                       lines, NULL, &check->error))
        return;
    tn_lsf_entry entry;
    for (char *rest = lines->str; tn_lsf_next(&rest, &entry, &check->error);)
        g_hash_table_insert(check->versions, g_strdup(entry.path), g_strdup(entry.version));
}

/* Returns a check that has ended, or NULL. */
static version_check *await_check(tn_rclone_session *session, const tn_rclone_place *place,
                                  const char *dir, bool by_name, tfdsname_error **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&session->mutex);
    g_autoptr(version_check) check = join(session, place, dir, by_name);
    if (by_name)
        g_string_append_printf(check->names, "%s\n", place->path);
    while (session->is_checking || !g_list_find(session->version_checks, check)) {
        if (check->is_done)
            return g_steal_pointer(&check);
        if (!tn_wait_signalled(&session->changed, &session->mutex, error))
            return NULL;
    }
    session->version_checks = g_list_remove(session->version_checks, check);
    session->is_checking = true;
    g_mutex_unlock(&session->mutex);
    run(check, place);
    g_mutex_lock(&session->mutex);
    session->is_checking = false;
    check->is_done = true;
    g_cond_broadcast(&session->changed);
    /* The list's reference goes to the caller. */
    return check;
}

void tn_rclone_drop_version_checks(tn_rclone_session *session)
{
    g_list_free_full(g_steal_pointer(&session->version_checks), (GDestroyNotify)check_unref);
}

/* Returns NULL after a failure. */
static char *listed_version(tn_rclone_session *session, const tn_rclone_place *place, bool by_name,
                            tfdsname_error **error)
{
    size_t above = by_name ? 0 : tn_rclone_dir_length(place);
    g_autofree char *dir = g_strdup_printf("%s%.*s", place->root, (int)above, place->path);
    for (;;) {
        g_autoptr(version_check) check = await_check(session, place, dir, by_name, error);
        if (!check)
            return NULL;
        if (!check->error) {
            const char *version = g_hash_table_lookup(check->versions, place->path + above);
            return g_strdup(version ? version : "gone");
        }
        if (tfdsname_error_code(check->error) != TFDSNAME_ERROR_CANCELLED) {
            *error = tn_error_repeat(check->error);
            return NULL;
        }
        /* The thread that ran it may have been another call's. */
        if (!tn_may_go_on(error))
            return NULL;
    }
}

static char *version_in(const tn_http_answer *answer)
{
    return *answer->modified ? g_strdup_printf("%" PRIu64 ";%s", answer->size, answer->modified)
                             : NULL;
}

/* Returns NULL, perhaps without an error, if no answer comes. */
static char *version_by_head(const tn_rclone_server *server, const tn_rclone_place *place,
                             tfdsname_error **error)
{
    int connection = tn_rclone_send(server, place, 0, 0);
    tn_http_answer answer;
    bool has_come = tn_rclone_receive_head(connection, &answer, error);
    if (connection >= 0)
        close(connection);
    return has_come ? version_in(&answer) : NULL;
}

bool tn_rclone_served_version(tn_rclone_session *session, const tn_rclone_server *server,
                              const tn_rclone_place *place, const tn_http_answer *answer,
                              const char *expected, char **version, tfdsname_error **error)
{
    *version = version_in(answer);
    if (!expected)
        return true;
    g_autofree char *before = g_steal_pointer(version);
    if (!before)
        *version = listed_version(session, place, true, error);
    else if (g_str_equal(before, expected))
        *version = version_by_head(server, place, error);
    if (!*error && g_strcmp0(*version, expected) != 0) {
        g_free(*version);
        *version = listed_version(session, place, false, error);
    }
    return !*error;
}
