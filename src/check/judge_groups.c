/* The verdicts that need a whole group; the report's order, tallies and notices. */
#include "base/error.h"
#include "base/number.h"
#include "check/absences.h"
#include "check/judge.h"
#include "sets/map.h"

static uint64_t bytes_of(const tn_group *group)
{
    uint64_t sum = 0;
    for (guint i = 0; i < group->files->len; i++)
        sum = tn_add(sum, ((const tn_file *)group->files->pdata[i])->size);
    return sum;
}

static bool size_fits(const tn_group *group)
{
    uint64_t sum = bytes_of(group);
    return group->totals.bytes && (sum == group->totals.bytes ||
                                   sum == tn_add(group->totals.bytes, group->totals.framing));
}

static tn_finding *find_unverified(const tn_job *job, const tn_file *file)
{
    bool wants_checksum = job->options->required == TFDSNAME_LEVEL_CHECKSUM;
    return tn_finding_new(TN_ERROR, "unverified", file->path,
                          file->finding ? "%s; see its other finding"
                                        : "%s; run {index} on a sound copy, and copy that index",
                          wants_checksum ? "no checksum vouches for its data"
                                         : "its structure could not be verified");
}

static void tally(const tn_job *job, const tn_file *file)
{
    uint64_t *tallies = job->report->tallies;
    tallies[TFDSNAME_TALLY_FILES]++;
    tallies[TFDSNAME_TALLY_BY_NAME + file->read.level]++;
    if (tn_is_quick(job->options))
        tallies[TFDSNAME_TALLY_BYTES_UNREAD] = tn_add(
            tallies[TFDSNAME_TALLY_BYTES_UNREAD], file->size - MIN(file->size, file->read.bytes));
    else if (tn_has_records(file) && file->read.examples != TFDSNAME_UNKNOWN)
        tallies[TFDSNAME_TALLY_RECORDS] += file->read.examples;
}

/* A file is in the report once, with the first group that has it. `unusable` has the manifests
 * whose error is that they did not load, which says it all. */
static void report_file(tn_job *job, tn_file *file, GHashTable *unusable)
{
    if (file->judgement != TN_UNJUDGED)
        return;
    tn_judge_file(file);
    job->report->tallies[TFDSNAME_TALLY_BYTES_READ] += file->read.bytes;
    if (!tn_file_counts(file))
        return;
    tally(job, file);
    tn_finding *unverified =
        file->read.level < job->options->required ? find_unverified(job, file) : NULL;
    if (file->finding && !g_hash_table_contains(unusable, file))
        g_ptr_array_add(job->report->findings, g_steal_pointer(&file->finding));
    if (unverified)
        g_ptr_array_add(job->report->findings, unverified);
}

static tn_finding *find_total_size(const tn_job *job, const tn_group *group)
{
    bool sound = !tn_is_quick(job->options);
    g_auto(tn_wording) advice = tn_phrase(
        sound
            ? "every record is sound, so nothing need be done if they were compressed or rewritten"
            : "a check without {quick} finds the damaged file");
    return tn_finding_new(
        sound ? TN_WARNING : TN_ERROR, "size", group->totals.pattern,
        "the files hold %" PRIu64 " bytes, and the metadata implies %" PRIu64 "; %p",
        bytes_of(group), tn_add(group->totals.bytes, group->totals.framing), &advice);
}

static tn_finding *find_total_count(const tn_group *group)
{
    uint64_t sum = 0;
    for (guint i = 0; i < group->files->len; i++)
        sum = tn_add(sum, ((const tn_file *)group->files->pdata[i])->read.examples);
    if (sum == TFDSNAME_UNKNOWN || sum == group->totals.examples)
        return NULL;
    return tn_finding_new(TN_ERROR, "count", group->totals.pattern,
                          "the files hold %" PRIu64 " example%s, and %s says %" PRIu64
                          "; fetch the files and the metadata of one revision",
                          sum, tn_plural(sum), group->totals.stated_by, group->totals.examples);
}

static char *map_of(const tn_group *group)
{
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    for (guint i = 0; i < group->files->len; i++) {
        first = MIN(first, g_array_index(group->indexes, uint64_t, i));
        last = MAX(last, g_array_index(group->indexes, uint64_t, i));
    }
    guint gaps = group->missing ? group->missing->len : 0;
    for (guint i = 0; i < gaps; i++) {
        first = MIN(first, g_array_index(group->missing, tn_series, i).first);
        last = MAX(last, tn_series_last(g_array_index(group->missing, tn_series, i)));
    }

    if (first >= last)
        return NULL;
    tn_map map;
    tn_map_init(&map, first, last);
    for (guint i = 0; i < group->files->len; i++) {
        const tn_file *file = group->files->pdata[i];
        tn_map_add(&map, (tn_series){g_array_index(group->indexes, uint64_t, i), 1, 1, 0},
                   file->judgement == TN_JUDGED_DAMAGED ? TN_MAP_DAMAGED : TN_MAP_PRESENT);
    }
    for (guint i = 0; i < gaps; i++)
        tn_map_add(&map, g_array_index(group->missing, tn_series, i), TN_MAP_MISSING);
    char *text = g_malloc(TFDSNAME_MAP_MAX + 1);
    tn_map_write(&map, text, TFDSNAME_MAP_MAX + 1);
    return text;
}

static void judge_group(tn_job *job, tn_group *group, GHashTable *unusable)
{
    GPtrArray *findings = job->report->findings;
    guint before = findings->len;
    for (guint i = 0; i < group->findings->len; i++)
        g_ptr_array_add(findings, g_steal_pointer(&group->findings->pdata[i]));
    bool damaged = group->missing && group->missing->len;
    for (guint i = 0; i < group->files->len; i++) {
        report_file(job, group->files->pdata[i], unusable);
        damaged |= ((const tn_file *)group->files->pdata[i])->judgement == TN_JUDGED_DAMAGED;
    }
    bool has_error = false;
    for (guint i = before; i < findings->len; i++)
        has_error |= ((const tn_finding *)findings->pdata[i])->severity == TN_ERROR;
    if (!damaged && !group->findings->len && group->totals.bytes && !size_fits(group))
        g_ptr_array_add(findings, find_total_size(job, group));
    tn_finding *count = group->totals.stated_by && !has_error ? find_total_count(group) : NULL;
    if (count)
        g_ptr_array_add(findings, count);
    if (damaged && findings->len > before)
        ((tn_finding *)findings->pdata[findings->len - 1])->map =
            group->map ? g_steal_pointer(&group->map) : map_of(group);
}

typedef struct {
    tn_job *job;
    bool has_other;
} survey;

static void survey_file(void *data, const char *path)
{
    survey *s = data;
    s->has_other = s->has_other || !tn_is_reported_missing(s->job, path);
}

/* Names only hint at a gap, where a witness may know that those files are missing. */
static bool is_outweighed(tn_job *job, const tn_finding *finding)
{
    enum { MOST_COMPARED = 1000000 };
    survey s = {job};
    return (finding->severity == TN_WARNING || tn_equal(finding->kind, "gap")) &&
           finding->fetch == TN_FETCH_PATTERN && tn_has_reported(job) &&
           tn_finding_names_files(finding) &&
           tn_finding_each_file(finding, MOST_COMPARED, survey_file, &s) && !s.has_other;
}

/* Where two witnesses found one fault, leaves one finding of it. */
static void drop_repeats(tn_job *job, GHashTable *unusable)
{
    for (guint i = 0; i < job->groups->len; i++) {
        GPtrArray *findings = ((tn_group *)job->groups->pdata[i])->findings;
        for (guint k = findings->len; k-- > 0;) {
            const tn_finding *finding = findings->pdata[k];
            if (finding->severity == TN_ERROR && finding->fetch == TN_FETCH_PATH)
                g_hash_table_add(unusable, tn_job_file(job, finding->path));
            if (is_outweighed(job, finding))
                g_ptr_array_remove_index(findings, k);
        }
    }
}

static bool is_unjudged(const tn_job *job, const tn_file *file)
{
    /* A quick check leaves many files of known formats unjudged, and its summary says so. */
    bool is_expected = tn_is_quick(job->options) && (file->format.container || file->format.codec);
    return !job->options->required && !file->index.is_recorded && !file->index.is_trusted &&
           file->size && file->role == TN_NAMED && !tn_is_verified(file) && !file->finding &&
           !file->read.refuted && !is_expected;
}

static bool has_unread_digest(const tn_job *job, const tn_file *file)
{
    return tn_is_quick(job->options) && tn_has_digest(file);
}

/* Says what the check left undone for some files. Returns the warning's place, or NULL. */
static tfdsname_error **give_notice(tn_job *job, bool (*applies)(const tn_job *, const tn_file *),
                                    tfdsname_code code, const char *what)
{
    uint64_t count = 0;
    const char *first = NULL;
    for (guint i = 0; i < job->files->len; i++) {
        const tn_file *file = job->files->pdata[i];
        if (applies(job, file) && !count++)
            first = file->path;
    }
    if (!count)
        return NULL;
    return tn_warn(tn_job_warnings(job), code, "%s of %" PRIu64 " file%s, %s %s", what, count,
                   tn_plural(count), count == 1 ? "namely" : "such as", first);
}

/* tfdsname_report_refetch() numbers the bad files by the names around them. */
static void keep_paths(const tn_job *job)
{
    job->report->is_part = job->scope.is_part;
    job->report->checked = g_ptr_array_new_full(job->files->len, g_free);
    for (guint i = 0; i < job->files->len; i++) {
        const tn_file *file = job->files->pdata[i];
        g_ptr_array_add(job->report->checked, g_strdup(file->path));
    }
}

void tn_job_judge(tn_job *job)
{
    tn_hint(
        give_notice(job, is_unjudged, TFDSNAME_WARNING_UNVERIFIED, "could not judge the contents"),
        "man tfdsname-formats lists what can be verified");
    /* The check of a plan is always quick, so there this would be noise. */
    if (!job->scope.plan)
        give_notice(job, has_unread_digest, TFDSNAME_WARNING_UNREAD,
                    "did not verify the known digests");
    tn_compare_columns(job);
    g_autoptr(GHashTable) unusable = g_hash_table_new(NULL, NULL);
    drop_repeats(job, unusable);
    for (guint i = 0; i < job->groups->len; i++)
        judge_group(job, job->groups->pdata[i], unusable);
    if (!tfdsname_report_passed(job->report))
        keep_paths(job);
}
