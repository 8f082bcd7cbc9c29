#include "layout/interrupted.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"

char *tn_journal_path(const char *dir, tn_stage stage, unsigned number)
{
    static const char *const words[] = {[TN_WRITING] = "writing", "staging", "placing"};
    g_autofree char *name = stage == TN_FINISHED
                                ? g_strdup_printf(TN_JOURNAL_PREFIX "-finished-%u", number)
                                : g_strconcat(TN_JOURNAL_PREFIX "-", words[stage], NULL);
    return tn_path_join(dir, name);
}

bool tn_unfinished_stage(tn_store *store, const char *dir, tn_stage *stage, tfdsname_error **error)
{
    for (*stage = TN_PLACING; *stage != TN_NO_JOURNAL; --*stage) {
        g_autofree char *path = tn_journal_path(dir, *stage, 0);
        tn_entry entry;
        if (!tn_store_stat(store, path, &entry, error))
            return false;
        if (entry.kind != TN_ABSENT)
            break;
    }
    return true;
}

bool tn_require_no_rename(tn_store *store, const char *dir, tfdsname_error **error)
{
    tn_stage stage;
    if (!tn_unfinished_stage(store, dir, &stage, error))
        return false;
    if (stage == TN_NO_JOURNAL)
        return true;
    g_autofree char *operand =
        g_strconcat(*dir == '/' || *dir == '.' || tn_scheme_length(dir) ? "" : "./", dir, NULL);
    g_autofree char *quoted = tn_quote(operand);
    tn_fail(error, TFDSNAME_ERROR_INTERRUPTED,
            "a rename of %s was interrupted, or is still running", dir);
    return tn_hint(error, "run {undo %s}", quoted);
}
