/* The verdicts that need all the facts of a file, or a whole group; and the tallies. */
#include "base/error.h"
#include "base/number.h"
#include "check/content.h"
#include "sets/map.h"

static uint64_t bytes_of(const tn_group *group)
{
    uint64_t sum = 0;
    for (guint i = 0; i < group->files->len; i++)
        sum = tn_add(sum, ((const tn_file *)group->files->pdata[i])->size);
    return sum;
}

bool tn_group_size_fits(const tn_group *group)
{
    uint64_t sum = bytes_of(group);
    return group->bytes && (sum == group->bytes || sum == tn_add(group->bytes, group->framing));
}

/* The examples that a witness gives it, and that it lacks if there are such; or TFDSNAME_UNKNOWN.
 */
static uint64_t expected_examples(const tn_file *file)
{
    uint64_t examples = TFDSNAME_UNKNOWN;
    for (const tn_fact *fact = file->facts; fact; fact = fact->next) {
        if (fact->examples != TFDSNAME_UNKNOWN &&
            (examples == TFDSNAME_UNKNOWN || examples == file->examples))
            examples = fact->examples;
    }
    return examples;
}

static tn_finding *find_size(const tn_file *file)
{
    uint64_t bytes = tn_expected_size(file);
    if (bytes == TFDSNAME_UNKNOWN || file->size == bytes || (!file->size && file->is_declared))
        return NULL;
    return tn_finding_new(TN_ERROR, "size", file->path,
                          "it has %" PRIu64 " bytes, and the manifest says %" PRIu64
                          "; fetch it again",
                          file->size, bytes);
}

static bool is_meant_empty(const tn_file *file)
{
    uint64_t bytes = tn_expected_size(file);
    return bytes != TFDSNAME_UNKNOWN
               ? !bytes
               : !expected_examples(file) || (file->companion.path && file->is_verified) ||
                     file->level == TFDSNAME_LEVEL_CHECKSUM ||
                     tn_format_emptiness(&file->format) == TN_EMPTY_IS_SOUND;
}

static tn_finding *find_empty(const tn_file *file)
{
    if (file->size || file->role == TN_WITNESSED)
        return NULL;
    bool is_excused = is_meant_empty(file) || file->role == TN_INCIDENTAL;
    if (!is_excused && file->is_declared)
        return tn_finding_new(TN_ERROR, "empty", file->path,
                              "it has no bytes, but should hold examples; fetch it again");
    if (tn_format_emptiness(&file->format) == TN_EMPTY_IS_DAMAGE)
        return tn_finding_new(TN_ERROR, "empty", file->path,
                              "it has no bytes, which its format does not allow; fetch it again");
    return is_excused ? NULL
                      : tn_finding_new(TN_WARNING, "empty", file->path,
                                       "it has no bytes; fetch it again unless that is meant");
}

static tn_finding *find_other_digest(const tn_file *file)
{
    const tn_testimony *by = file->refuted ? &file->refuted->by : NULL;
    if (!by)
        return NULL;
    if (by->is_manifest)
        return tn_finding_new(TN_ERROR, "corrupt", file->path,
                              "its checksum is not the manifest's, %s; fetch it again",
                              file->refuted_digest);
    return tn_finding_new(
        by->may_be_outdated ? TN_WARNING : TN_ERROR, "corrupt", file->path,
        "its checksum is not %s, which %s gives; %s", file->refuted_digest, by->path,
        by->may_be_outdated ? "it has changed since, so fetch it again unless it was edited"
                            : "fetch it again");
}

static tn_finding *find_count(const tn_file *file)
{
    uint64_t examples = expected_examples(file);
    if (!file->is_verified || MAX(examples, file->examples) == TFDSNAME_UNKNOWN ||
        file->examples == examples)
        return NULL;
    return tn_finding_new(TN_ERROR, "count", file->path,
                          "it holds %" PRIu64 " %s%s, and the metadata says %" PRIu64
                          "; fetch it again, from the build that this metadata is from",
                          file->examples, tn_by_checksums(file) ? "sound record" : "example",
                          tn_plural(file->examples), examples);
}

static tn_finding *find_doubt(const tn_file *file)
{
    return file->doubt ? tn_finding_new(TN_WARNING, "samples", file->path, "%s", file->doubt)
                       : NULL;
}

/* A file has one finding: the first error, or else the first warning. */
static void judge_file(tn_file *file)
{
    static tn_finding *(*const finders[])(const tn_file *) = {
        find_size, find_empty, find_other_digest, find_count, find_doubt};
    for (size_t i = 0; i < G_N_ELEMENTS(finders); i++) {
        if (file->finding && file->finding->severity == TN_ERROR)
            break;
        tn_finding *finding = finders[i](file);
        if (finding && (!file->finding || finding->severity == TN_ERROR)) {
            tn_finding_free(file->finding);
            file->finding = finding;
        } else {
            tn_finding_free(finding);
        }
    }
    if (!file->finding)
        file->finding = g_steal_pointer(&file->misfit);
    if (file->finding && !tn_equal(file->finding->kind, "unreadable"))
        file->finding->fetch = TN_FETCH_PATH;
    /* It has no data that a checksum could fail to cover. */
    if (!file->size && !file->finding && file->is_read && is_meant_empty(file))
        file->level = TFDSNAME_LEVEL_CHECKSUM;
    file->is_damaged = file->finding != NULL;
}

static tn_finding *find_unverified(const tn_job *job, const tn_file *file)
{
    bool wants_checksum = job->options->required == TFDSNAME_LEVEL_CHECKSUM;
    return tn_finding_new(TN_ERROR, "unverified", file->path,
                          file->finding
                              ? "%s; see its other finding"
                              : "%s; run {index all} on a sound copy, and copy that index",
                          wants_checksum ? "no checksum vouches for its data"
                                         : "its structure could not be verified");
}

static void tally(uint64_t *tallies, const tn_file *file)
{
    tallies[TFDSNAME_TALLY_FILES]++;
    tallies[TFDSNAME_TALLY_BY_NAME + file->level]++;
    tallies[TFDSNAME_TALLY_RECORD_FILES] += tn_by_checksums(file);
    tallies[TFDSNAME_TALLY_MARKED_FILES] += file->is_verified && !tn_by_checksums(file);
    tallies[TFDSNAME_TALLY_RECORDS] +=
        tn_by_checksums(file) && file->examples != TFDSNAME_UNKNOWN ? file->examples : 0;
}

/* A file is in the report once, with the first group that has it. */
static void report_file(tn_job *job, tn_file *file, GPtrArray *findings)
{
    if (file->is_judged)
        return;
    file->is_judged = true;
    judge_file(file);
    if (!tn_file_counts(file))
        return;
    tally(job->report->tallies, file);
    tn_finding *unverified =
        file->level < job->options->required ? find_unverified(job, file) : NULL;
    if (file->finding && !file->is_unusable)
        g_ptr_array_add(findings, g_steal_pointer(&file->finding));
    if (unverified)
        g_ptr_array_add(findings, unverified);
}

static tn_finding *find_total_size(const tn_job *job, const tn_group *group)
{
    bool sound = !tn_is_quick(job->options);
    g_auto(tn_wording) advice = tn_phrase(
        sound
            ? "every record is sound, so nothing need be done if they were compressed or rewritten"
            : "{deep check, in short} finds the damaged file");
    return tn_finding_new(sound ? TN_WARNING : TN_ERROR, "size", group->pattern,
                          "the files hold %" PRIu64 " bytes, and the metadata implies %" PRIu64
                          "; %p",
                          bytes_of(group), tn_add(group->bytes, group->framing), &advice);
}

static tn_finding *find_total_count(const tn_group *group)
{
    uint64_t sum = 0;
    for (guint i = 0; i < group->files->len; i++)
        sum = tn_add(sum, ((const tn_file *)group->files->pdata[i])->examples);
    if (sum == TFDSNAME_UNKNOWN || (sum >= group->fewest && sum <= group->most))
        return NULL;
    return tn_finding_new(TN_ERROR, "count", group->pattern,
                          "the files hold %" PRIu64 " example%s, and %s says %" PRIu64
                          "; fetch the files and the metadata of one revision",
                          sum, tn_plural(sum), group->stated_by, group->fewest);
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
                   file->is_damaged ? TN_MAP_DAMAGED : TN_MAP_PRESENT);
    }
    for (guint i = 0; i < gaps; i++)
        tn_map_add(&map, g_array_index(group->missing, tn_series, i), TN_MAP_MISSING);
    char *text = g_malloc(TFDSNAME_MAP_MAX + 1);
    tn_map_write(&map, text, TFDSNAME_MAP_MAX + 1);
    return text;
}

static void judge_group(tn_job *job, tn_group *group)
{
    GPtrArray *findings = job->report->findings;
    guint before = findings->len;
    for (guint i = 0; i < group->findings->len; i++)
        g_ptr_array_add(findings, g_steal_pointer(&group->findings->pdata[i]));
    bool damaged = group->missing && group->missing->len;
    for (guint i = 0; i < group->files->len; i++) {
        report_file(job, group->files->pdata[i], findings);
        damaged |= ((const tn_file *)group->files->pdata[i])->is_damaged;
    }
    bool has_error = false;
    for (guint i = before; i < findings->len; i++)
        has_error |= ((const tn_finding *)findings->pdata[i])->severity == TN_ERROR;
    if (!damaged && !group->findings->len && group->bytes && !tn_group_size_fits(group))
        g_ptr_array_add(findings, find_total_size(job, group));
    tn_finding *count = group->stated_by && !has_error ? find_total_count(group) : NULL;
    if (count)
        g_ptr_array_add(findings, count);
    if (damaged && findings->len > before)
        ((tn_finding *)findings->pdata[findings->len - 1])->map =
            group->map ? g_steal_pointer(&group->map) : map_of(group);
}

static bool is_unjudged(const tn_job *job, const tn_file *file)
{
    return !job->options->required && !file->is_recorded && file->size && file->role == TN_NAMED &&
           file->is_read && !file->is_verified && !file->finding;
}

static bool has_unread_digest(const tn_job *job, const tn_file *file)
{
    for (const tn_fact *fact = file->facts; fact; fact = fact->next) {
        if (fact->digests && !tn_verifies_digest(job, fact, fact->digests))
            return true;
    }
    return false;
}

/* Says what a deep check left undone for some files. Returns the warning's place, or NULL. */
static tfdsname_error **give_notice(tn_job *job, bool (*applies)(const tn_job *, const tn_file *),
                                    tfdsname_code code, const char *what)
{
    uint64_t count = 0;
    const char *first = NULL;
    for (guint i = 0; i < job->all_files->len; i++) {
        const tn_file *file = job->all_files->pdata[i];
        if (applies(job, file) && !count++)
            first = file->path;
    }
    if (!count)
        return NULL;
    return tn_warn(tn_job_warnings(job), code, "%s of %" PRIu64 " file%s, %s %s", what, count,
                   tn_plural(count), count == 1 ? "namely" : "such as", first);
}

void tn_job_judge(tn_job *job)
{
    if (!tn_is_quick(job->options)) {
        tn_hint(give_notice(job, is_unjudged, TFDSNAME_WARNING_UNVERIFIED,
                            "could not judge the contents"),
                "man tfdsname-formats lists what can be verified");
        tn_hint(give_notice(job, has_unread_digest, TFDSNAME_WARNING_UNREAD,
                            "did not verify the known digests"),
                "{full} verifies them, by reading every byte");
        tn_compare_columns(job);
    }
    tn_drop_repeats(job);
    for (guint i = 0; i < job->groups->len; i++)
        judge_group(job, job->groups->pdata[i]);
    job->report->tallies[TFDSNAME_TALLY_BYTES_READ] = atomic_load(&job->bytes_read);
}
