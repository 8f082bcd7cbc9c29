/* What a download from the Hugging Face Hub into a local_dir notes of each file: PATH.metadata,
 * with a line each for the commit, the ETag and the time. */
#include "base/limits.h"
#include "base/path.h"
#include "witness/hub.h"

#define RECORDS ".cache/huggingface/download"
#define RECORD ".metadata"

/* The Hub's library allows this much, as some file systems round their times. */
static const double slack_seconds = 1;

static void hear_record(tn_scene *scene, const char *record, const char *subject)
{
    g_autofree char *path = tn_path_join(scene->dir, record);
    tn_testimony by = {path, TN_OPTIONAL};
    if (tn_scene_spares_requests(scene)) {
        tn_tell_digest(scene, by, subject, "sha256", "");
        return;
    }
    size_t length;
    g_autofree char *text = tn_scene_read(scene, record, TN_MIB, &length);
    if (!text)
        return;
    g_auto(GStrv) lines = g_strsplit(text, "\n", 4);
    guint count = g_strv_length(lines);
    const char *algorithm = count > 1 ? tn_etag_algorithm(g_strstrip(lines[1])) : NULL;
    char *end = NULL;
    double noted = count > 2 ? g_ascii_strtod(g_strstrip(lines[2]), &end) : 0;
    if (!algorithm || !end || end == lines[2] || *end) {
        tn_scene_find_bad_line(scene, record, algorithm ? 3 : 2,
                               algorithm ? "is no time" : "is no digest");
        return;
    }
    g_autofree char *file = tn_path_join(scene->dir, subject);
    tfdsname_error *cause = NULL;
    double modified;
    if (!tn_store_modified(file, &modified, &cause)) {
        tn_scene_find(scene, tn_finding_unreadable(file, cause));
        return;
    }
    by.may_be_outdated = modified > noted + slack_seconds;
    tn_tell_digest(scene, by, subject, algorithm, lines[1]);
}

static void hear_records(tn_scene *scene, const char *dir)
{
    g_autoptr(GArray) entries = tn_scene_list(scene, dir);
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        g_autofree char *record = tn_path_join(dir, entry->name);
        if (entry->kind == TN_DIR && !entry->is_link) {
            hear_records(scene, record);
        } else if (g_str_has_suffix(entry->name, RECORD) && entry->kind != TN_DANGLING) {
            const char *start = record + strlen(RECORDS "/");
            g_autofree char *subject = g_strndup(start, strlen(start) - strlen(RECORD));
            if (tn_path_stays_inside(subject) && scene->wants(scene, subject))
                hear_record(scene, record, subject);
        } else if (scene->is_searched && scene->is_whole &&
                   g_str_has_suffix(entry->name, TN_HUB_UNFINISHED)) {
            g_autofree char *path = tn_path_join(scene->dir, record);
            tn_scene_find(scene, tn_finding_leftover_file(path));
        }
    }
}

static void hear(tn_scene *scene)
{
    if (tn_scene_kind(scene, RECORDS) == TN_DIR)
        hear_records(scene, RECORDS);
}

const tn_witness tn_hub_download_witness = {
    .hear = hear, .reaches_down = true, .has_only_digests = true};
