#include "witness/finding.h"

#include "base/error.h"
#include "base/passwords.h"
#include "base/path.h"
#include "base/text.h"
#include "pattern/escape.h"
#include "pattern/expand.h"
#include "shard/paths.h"

tn_finding *tn_finding_new(tfdsname_severity severity, const char *kind, const char *path,
                           const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tn_wording message = tn_vphrase(format, args);
    va_end(args);
    tn_finding *finding = g_new(tn_finding, 1);
    *finding =
        (tn_finding){.severity = severity,
                     .kind = kind,
                     .path = g_strdup(path),
                     .shown_path = strstr(path, "://") ? tn_hide_passwords(path, NULL) : NULL,
                     .message = message};
    return finding;
}

tn_finding *tn_finding_unreadable(const char *path, tfdsname_error *cause)
{
    if (!tn_hint_of(cause))
        tn_hint(&cause, "make it readable, and check again");
    tn_finding *finding = tn_finding_new(TN_ERROR, "unreadable", path, "%p; %p",
                                         tn_message_of(cause), tn_hint_of(cause));
    tfdsname_error_free(cause);
    return finding;
}

void tn_finding_free(void *data)
{
    tn_finding *finding = data;
    if (!finding)
        return;
    g_free(finding->path);
    g_free(finding->shown_path);
    tn_wording_clear(&finding->message);
    g_free(finding->map);
    g_clear_pointer(&finding->files, g_ptr_array_unref);
    g_free(finding);
}

tn_finding *tn_finding_unusable(const char *path, tfdsname_error *cause)
{
    if (tfdsname_error_code(cause) == TFDSNAME_ERROR_IO)
        return tn_finding_unreadable(path, cause);
    const char *advice = tfdsname_error_code(cause) == TFDSNAME_ERROR_LIMIT
                             ? "man tfdsname-limits has the limits"
                             : "copy it again";
    if (!tn_hint_of(cause))
        tn_hint(&cause, "%s", advice);
    tn_finding *finding = tn_finding_new(TN_ERROR, "metadata", path, "%p; %p", tn_message_of(cause),
                                         tn_hint_of(cause));
    finding->fetch =
        tfdsname_error_code(cause) == TFDSNAME_ERROR_METADATA ? TN_FETCH_PATH : TN_FETCH_NOTHING;
    tfdsname_error_free(cause);
    return finding;
}

tn_finding *tn_finding_vanished(tfdsname_severity severity, const char *path, bool is_dangling)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    tn_escape_pattern(pattern, path, strlen(path), 0);
    return tn_fetching(TN_FETCH_PATTERN,
                       tn_finding_new(severity, "missing", pattern->str, "%s; fetch it again",
                                      is_dangling ? "it is a symlink that leads nowhere"
                                                  : "it vanished during the check"));
}

tn_finding *tn_finding_leftover(const char *pattern)
{
    return tn_finding_new(
        TN_WARNING, "leftover", pattern,
        "a download or build did not finish; let it finish, or run it again and delete this");
}

tn_finding *tn_finding_unfinished_job(const char *path, bool lacks_success)
{
    return tn_finding_new(lacks_success ? TN_ERROR : TN_WARNING, "leftover", path,
                          "%s; let it finish, or run it again and delete this",
                          lacks_success ? "the job that writes here has not committed its output"
                                        : "a later job that writes here may not have finished");
}

tn_finding *tn_finding_leftover_file(const char *path)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    tn_escape_pattern(pattern, path, strlen(path), 0);
    return tn_finding_leftover(pattern->str);
}

static tfdsname_paths *paths_of(const tn_finding *finding)
{
    g_autoptr(tfdsname_pattern) pattern = tfdsname_pattern_parse(finding->path, NULL);
    return pattern && !tn_pattern_reads_files(pattern) ? tfdsname_pattern_paths(pattern, NULL, NULL)
                                                       : NULL;
}

bool tn_finding_names_files(const tn_finding *finding)
{
    if (finding->fetch != TN_FETCH_PATTERN || finding->files)
        return finding->fetch != TN_FETCH_NOTHING;
    g_autoptr(tfdsname_paths) paths = paths_of(finding);
    return paths != NULL;
}

bool tn_finding_each_file(const tn_finding *finding, uint64_t most,
                          void (*take)(void *data, const char *path), void *data)
{
    if (finding->fetch == TN_FETCH_PATH)
        take(data, finding->path);
    for (guint i = 0; finding->files && i < finding->files->len; i++)
        take(data, finding->files->pdata[i]);
    g_autoptr(tfdsname_paths) paths =
        finding->fetch == TN_FETCH_PATTERN && !finding->files ? paths_of(finding) : NULL;
    if (paths && tfdsname_paths_count(paths) > most)
        return false;
    for (const char *path; paths && (path = tfdsname_paths_next(paths, NULL));) {
        g_autofree char *clean = tn_path_clean(path);
        take(data, clean);
    }
    return true;
}
