#include "witness/finding.h"

#include "base/error.h"
#include "base/text.h"
#include "pattern/escape.h"

tn_finding *tn_finding_new(tfdsname_severity severity, const char *kind, const char *path,
                           const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    tn_finding *finding = g_new(tn_finding, 1);
    *finding = (tn_finding){severity, kind, g_strdup(path), tn_escape(message), NULL};
    return finding;
}

tn_finding *tn_finding_unreadable(const char *path, tfdsname_error *cause)
{
    const char *hint = tfdsname_error_hint(cause);
    tn_finding *finding =
        tn_finding_new(TN_ERROR, "unreadable", path, "%s; %s", tfdsname_error_message(cause),
                       hint ? hint : "make it readable, and check again");
    tfdsname_error_free(cause);
    return finding;
}

void tn_finding_free(void *data)
{
    tn_finding *finding = data;
    if (!finding)
        return;
    g_free(finding->path);
    g_free(finding->message);
    g_free(finding->map);
    g_free(finding);
}

tn_finding *tn_finding_unusable(const char *path, tfdsname_error *cause)
{
    if (tfdsname_error_code(cause) == TFDSNAME_ERROR_IO)
        return tn_finding_unreadable(path, cause);
    const char *hint = tfdsname_error_hint(cause);
    tn_finding *finding =
        tn_finding_new(TN_ERROR, "metadata", path, "%s; %s", tfdsname_error_message(cause),
                       hint ? hint : "copy it again");
    tfdsname_error_free(cause);
    return finding;
}

tn_finding *tn_finding_vanished(tfdsname_severity severity, const char *path, bool is_dangling)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    tn_escape_pattern(pattern, path, strlen(path), 0);
    return tn_finding_new(severity, "missing", pattern->str, "%s; fetch it again",
                          is_dangling ? "it is a symlink that leads nowhere"
                                      : "it vanished during the check");
}
