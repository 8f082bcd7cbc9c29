/* What a download from the Hugging Face Hub into a local_dir notes of each file: PATH.metadata,
 * with a line each for the commit, the ETag and the time. */
#include "base/limits.h"
#include "base/path.h"
#include "witness/hub.h"
#include "witness/hub_tree.h"

#define FOLDER ".cache/huggingface"
#define RECORDS FOLDER "/download"
#define RECORD ".metadata"

/* The Hub's library allows this much, as some file systems round their times. */
static const double slack_seconds = 1;

typedef struct {
    bool may_be_edited;
    char etag[];
} record;

typedef struct {
    tn_inspection *inspection;
    GHashTable *records; /* by the paths of their files; NULL if none is to be read */
    char *commit;        /* of the newest record */
    double newest;
} download;

static void collect_record(download *d, const char *relative, const char *subject)
{
    tn_inspection *inspection = d->inspection;
    size_t length;
    g_autofree char *text = tn_inspection_read(inspection, relative, TN_MIB, &length);
    if (!text)
        return;
    g_auto(GStrv) lines = g_strsplit(text, "\n", 4);
    guint count = g_strv_length(lines);
    const char *algorithm = count > 1 ? tn_etag_algorithm(g_strstrip(lines[1])) : NULL;
    char *end = NULL;
    double noted = count > 2 ? g_ascii_strtod(g_strstrip(lines[2]), &end) : 0;
    if (!algorithm || !end || end == lines[2] || *end) {
        tn_inspection_find_bad_line(inspection, TN_WARNING, relative, algorithm ? 3 : 2,
                                    algorithm ? "is no time" : "is no digest");
        return;
    }
    g_autofree char *file = tn_path_join(inspection->dir, subject);
    tfdsname_error *cause = NULL;
    double modified = 0;
    bool is_data = tn_hub_is_data(subject);
    if (!is_data && !tn_store_modified(file, &modified, &cause)) {
        tn_inspection_find(inspection, tn_finding_unreadable(file, cause));
        return;
    }
    record *kept = g_malloc(sizeof *kept + strlen(lines[1]) + 1);
    kept->may_be_edited = !is_data && modified > noted + slack_seconds;
    memcpy(kept->etag, lines[1], strlen(lines[1]) + 1);
    g_hash_table_insert(d->records, g_strdup(subject), kept);
    if (tn_hub_is_commit(g_strstrip(lines[0])) && (!d->commit || noted > d->newest)) {
        g_free(d->commit);
        d->commit = g_strdup(lines[0]);
        d->newest = noted;
    }
    g_autofree char *path = tn_path_join(inspection->dir, relative);
    tn_inspection_add_digest(
        inspection, (tn_fact_source){path, TN_OPTIONAL, .may_be_outdated = kept->may_be_edited},
        subject, algorithm, lines[1]);
}

/* What the names of unfinished downloads start with, for the files of a directory: the file's name
 * in old versions of the library, and since then the SHA-1 of its record's, in URL-safe Base64. */
static GHashTable *unfinished_stems(tn_inspection *inspection, const char *dir)
{
    GHashTable *stems = tn_text_set_new();
    g_autoptr(GArray) entries = tn_inspection_list(inspection, dir);
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (entry->kind != TN_FILE)
            continue;
        g_autoptr(GChecksum) sha1 = g_checksum_new(G_CHECKSUM_SHA1);
        g_checksum_update(sha1, (const guchar *)entry->name, -1);
        g_checksum_update(sha1, (const guchar *)RECORD, -1);
        guint8 digest[20];
        gsize length = sizeof digest;
        g_checksum_get_digest(sha1, digest, &length);
        char *stem = g_base64_encode(digest, length);
        g_hash_table_add(stems, g_strdelimit(g_strdelimit(stem, "+", '-'), "/", '_'));
        g_hash_table_add(stems, g_strdup(entry->name));
    }
    return stems;
}

/* The name is STEM.ETAG.incomplete, perhaps with a random word before its end. */
static bool has_stem(GHashTable *stems, const char *name)
{
    g_autofree char *stem = g_strndup(name, strlen(name) - strlen(TN_HUB_UNFINISHED));
    for (char *dot; !g_hash_table_contains(stems, stem); *dot = '\0') {
        dot = strrchr(stem, '.');
        if (!dot || (!strchr(name, '=') && !tn_etag_algorithm(dot + 1)))
            return false;
    }
    return true;
}

/* `dir` is "" for the download's root. */
static void collect_records(download *d, const char *dir)
{
    tn_inspection *inspection = d->inspection;
    g_autofree char *folder = *dir ? tn_path_join(RECORDS, dir) : g_strdup(RECORDS);
    g_autoptr(GArray) entries = tn_inspection_list(inspection, folder);
    g_autoptr(GHashTable) stems = NULL;
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        g_autofree char *relative = tn_path_join(folder, entry->name);
        const char *below = relative + strlen(RECORDS "/");
        if (entry->kind == TN_DIR && !entry->is_link) {
            collect_records(d, below);
        } else if (g_str_has_suffix(below, RECORD) && entry->kind != TN_DANGLING) {
            g_autofree char *subject = g_strndup(below, strlen(below) - strlen(RECORD));
            if (d->records && tn_path_stays_inside(subject) &&
                inspection->wants(inspection, subject))
                collect_record(d, relative, subject);
        } else if (inspection->is_searched && inspection->is_whole &&
                   g_str_has_suffix(below, TN_HUB_UNFINISHED)) {
            g_autofree char *path = tn_path_join(inspection->dir, relative);
            stems = stems ? stems : unfinished_stems(inspection, dir);
            tn_inspection_find(inspection, tn_hub_unfinished(path, has_stem(stems, entry->name)));
        }
    }
}

/* Without any record, a lone listing is the one that was fetched from. */
static char *only_commit(tn_inspection *inspection)
{
    g_autoptr(GArray) trees = tn_inspection_list(inspection, FOLDER "/trees");
    const char *name = trees->len == 1 ? g_array_index(trees, tn_entry, 0).name : NULL;
    return name ? g_strndup(name, strcspn(name, ".")) : NULL;
}

/* A file that was fetched from another commit is held to its record alone. */
static void collect_tree(const download *d)
{
    g_autofree char *folder = tn_path_join(d->inspection->dir, FOLDER);
    g_autofree char *commit = d->commit ? g_strdup(d->commit) : only_commit(d->inspection);
    g_autoptr(tn_hub_tree) tree = commit ? tn_hub_tree_load(d->inspection, folder, commit) : NULL;
    for (guint i = 0; tree && i < tree->files->len; i++) {
        const tn_tree_file *file = &g_array_index(tree->files, tn_tree_file, i);
        const record *noted = file->is_here ? g_hash_table_lookup(d->records, file->path) : NULL;
        if (!noted || tn_equal(noted->etag, file->etag))
            tn_inspection_add_tree_file(d->inspection, tree, file,
                                        noted ? noted->may_be_edited : !tn_hub_is_data(file->path));
    }
}

static void collect(tn_inspection *inspection)
{
    if (tn_inspection_kind(inspection, FOLDER) != TN_DIR)
        return;
    bool has_trees = tn_inspection_kind(inspection, FOLDER "/trees") == TN_DIR;
    /* A quick check needs the records only to know which listing applies. */
    g_autoptr(GHashTable) records =
        has_trees || !tn_is_quick(inspection->options)
            ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)
            : NULL;
    download d = {inspection, records};
    if (records || inspection->is_searched)
        collect_records(&d, "");
    if (has_trees)
        collect_tree(&d);
    g_free(d.commit);
}

const tn_witness tn_hub_download_witness = {.collect = collect, .applies_below = true};
