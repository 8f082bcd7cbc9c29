/* One file, held to all that is said of it. Each find_...() is a finding of tfdsname-check(7). */
#include "check/judge.h"

/* The examples that a witness gives it, and that it lacks if there are such; or TFDSNAME_UNKNOWN.
 */
static uint64_t expected_examples(const tn_file *file)
{
    uint64_t examples = TFDSNAME_UNKNOWN;
    for (const tn_fact *fact = file->facts; fact; fact = fact->next) {
        if (fact->examples != TFDSNAME_UNKNOWN &&
            (examples == TFDSNAME_UNKNOWN || examples == file->read.examples))
            examples = fact->examples;
    }
    return examples;
}

static tn_finding *find_size(const tn_file *file)
{
    uint64_t bytes = tn_expected_size(file);
    if (bytes == TFDSNAME_UNKNOWN || file->size == bytes || (!file->size && file->listing))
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
               : !expected_examples(file) || file->read.level == TFDSNAME_LEVEL_CHECKSUM ||
                     tn_format_emptiness(&file->format) == TN_EMPTY_IS_SOUND;
}

static tn_finding *find_empty(const tn_file *file)
{
    if (file->size || file->role == TN_WITNESSED)
        return NULL;
    bool is_excused = is_meant_empty(file) || file->role == TN_INCIDENTAL;
    if (!is_excused && file->listing)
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
    const tn_fact_source *by = file->read.refuted ? &file->read.refuted->by : NULL;
    if (!by)
        return NULL;
    if (by->is_manifest)
        return tn_finding_new(TN_ERROR, "corrupt", file->path,
                              "its checksum is not the manifest's, %s; fetch it again",
                              file->read.refuted_digest);
    return tn_finding_new(
        by->may_be_outdated ? TN_WARNING : TN_ERROR, "corrupt", file->path,
        "its checksum is not %s, which %s gives; %s", file->read.refuted_digest, by->path,
        by->may_be_outdated ? "it has changed since, so fetch it again unless it was edited"
                            : "fetch it again");
}

static tn_finding *find_count(const tn_file *file)
{
    uint64_t examples = expected_examples(file);
    if (!tn_is_verified(file) || MAX(examples, file->read.examples) == TFDSNAME_UNKNOWN ||
        file->read.examples == examples)
        return NULL;
    return tn_finding_new(TN_ERROR, "count", file->path,
                          "it holds %" PRIu64 " %s%s, and the metadata says %" PRIu64
                          "; fetch it again, from the build that this metadata is from",
                          file->read.examples, tn_has_records(file) ? "sound record" : "example",
                          tn_plural(file->read.examples), examples);
}

static tn_finding *find_doubt(const tn_file *file)
{
    return file->read.doubt
               ? tn_finding_new(TN_WARNING, "samples", file->path, "%s", file->read.doubt)
               : NULL;
}

void tn_judge_file(tn_file *file)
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
    if (file->finding && !tn_equal(file->finding->kind, "unreadable") &&
        !tn_equal(file->finding->kind, "unverified"))
        file->finding->fetch = TN_FETCH_PATH;
    /* It has no data that a checksum could fail to cover. */
    if (!file->size && !file->finding && !file->index.is_trusted && is_meant_empty(file))
        file->read.level = TFDSNAME_LEVEL_CHECKSUM;
    file->judgement = file->finding ? TN_JUDGED_DAMAGED : TN_JUDGED_SOUND;
}
