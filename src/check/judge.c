/* The verdicts that need a whole group: sizes, counts and its map. */
#include "base/error.h"
#include "base/number.h"
#include "check/job.h"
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

static tn_finding *judge_empty(const tn_file *file)
{
    tn_emptiness emptiness = tn_format_emptiness(&file->format);
    uint64_t bytes = tn_expected_size(file);
    bool is_meant = bytes != TFDSNAME_UNKNOWN
                        ? !bytes
                        : !expected_examples(file) || emptiness == TN_EMPTY_IS_SOUND;
    bool is_excused = is_meant || file->incidental;
    if (!is_excused && file->is_declared)
        return tn_finding_new(TN_ERROR, "empty", file->path,
                              "it has no bytes, but should hold examples; fetch it again");
    if (emptiness == TN_EMPTY_IS_DAMAGE)
        return tn_finding_new(TN_ERROR, "empty", file->path,
                              "it has no bytes, which its format does not allow; fetch it again");
    return is_excused ? NULL
                      : tn_finding_new(TN_WARNING, "empty", file->path,
                                       "it has no bytes; fetch it again unless that is meant");
}

static tn_finding *judge_file(const tn_file *file)
{
    uint64_t bytes = tn_expected_size(file);
    uint64_t examples = expected_examples(file);
    if (bytes != TFDSNAME_UNKNOWN && file->size != bytes && file->size)
        return tn_finding_new(TN_ERROR, "size", file->path,
                              "it has %" PRIu64 " bytes, and the manifest says %" PRIu64
                              "; fetch it again",
                              file->size, bytes);
    if (!file->size)
        return judge_empty(file);
    if (file->is_verified && MAX(examples, file->examples) != TFDSNAME_UNKNOWN &&
        file->examples != examples)
        return tn_finding_new(TN_ERROR, "count", file->path,
                              "it holds %" PRIu64 " %s%s, and the metadata says %" PRIu64
                              "; fetch it again, from the build that this metadata is from",
                              file->examples, tn_by_checksums(file) ? "sound record" : "example",
                              tn_plural(file->examples), examples);
    return file->doubt ? tn_finding_new(TN_WARNING, "samples", file->path, "%s", file->doubt)
                       : NULL;
}

static tn_finding *judge_size(const tn_job *job, const tn_group *group)
{
    bool sound = job->options->deep;
    return tn_finding_new(
        sound ? TN_WARNING : TN_ERROR, "size", group->pattern,
        "the files hold %" PRIu64 " bytes, and the metadata implies %" PRIu64 "; %s",
        bytes_of(group), tn_add(group->bytes, group->framing),
        sound
            ? "every record is sound, so nothing need be done if they were compressed or rewritten"
            : "check --deep finds the damaged file");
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
                   file->finding ? TN_MAP_DAMAGED : TN_MAP_PRESENT);
    }
    for (guint i = 0; i < gaps; i++)
        tn_map_add(&map, g_array_index(group->missing, tn_series, i), TN_MAP_MISSING);
    char *text = g_malloc(TFDSNAME_MAP_MAX + 1);
    tn_map_write(&map, text, TFDSNAME_MAP_MAX + 1);
    return text;
}

static void judge_group(tn_job *job, tn_group *group)
{
    tfdsname_report *report = job->report;
    bool damaged = group->missing && group->missing->len;
    for (guint i = 0; i < group->files->len; i++) {
        tn_file *file = group->files->pdata[i];
        if (!file->finding)
            file->finding = judge_file(file);
        damaged |= file->finding != NULL;
        report->tallies[TFDSNAME_TALLY_FILES] += tn_file_counts(file);
        report->tallies[TFDSNAME_TALLY_RECORD_FILES] += tn_by_checksums(file);
        report->tallies[TFDSNAME_TALLY_MARKED_FILES] += file->is_verified && !tn_by_checksums(file);
        report->tallies[TFDSNAME_TALLY_RECORDS] +=
            tn_by_checksums(file) && file->examples != TFDSNAME_UNKNOWN ? file->examples : 0;
    }
    if (!damaged && !group->findings->len && group->bytes && !tn_group_size_fits(group))
        g_ptr_array_add(group->findings, judge_size(job, group));
    g_autofree char *map =
        damaged ? (group->map ? g_steal_pointer(&group->map) : map_of(group)) : NULL;

    guint before = report->findings->len;
    for (guint i = 0; i < group->findings->len; i++)
        g_ptr_array_add(report->findings, g_steal_pointer(&group->findings->pdata[i]));
    for (guint i = 0; i < group->files->len; i++) {
        tn_file *file = group->files->pdata[i];
        if (file->finding)
            g_ptr_array_add(report->findings, g_steal_pointer(&file->finding));
    }
    if (report->findings->len > before)
        ((tn_finding *)report->findings->pdata[report->findings->len - 1])->map =
            g_steal_pointer(&map);
}

static void warn_of_unverified(tn_job *job)
{
    uint64_t count = 0;
    const char *first = NULL;
    for (guint i = 0; i < job->groups->len; i++) {
        const tn_group *group = job->groups->pdata[i];
        for (guint k = 0; k < group->files->len; k++) {
            const tn_file *file = group->files->pdata[k];
            if (file->size && !file->incidental && !file->is_verified && !file->finding && !count++)
                first = file->path;
        }
    }
    if (count)
        tn_hint(tn_warn(tn_job_warnings(job), TFDSNAME_WARNING_UNVERIFIED,
                        "could not judge the contents of %" PRIu64 " file%s, %s %s", count,
                        tn_plural(count), count == 1 ? "namely" : "such as", first),
                "man tfdsname-formats lists what can be verified");
}

void tn_job_judge(tn_job *job)
{
    if (job->options->deep)
        warn_of_unverified(job);
    for (guint i = 0; i < job->groups->len; i++)
        judge_group(job, job->groups->pdata[i]);
}
