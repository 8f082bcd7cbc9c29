/* What reading one file shows. */
#include "base/error.h"
#include "check/read.h"
#include "filenames/shard_name.h"
#include "stream/digest.h"

/* Git LFS allows pointers of up to 1 KiB. */
enum { LONGEST_POINTER = 1024 };

/* The names inside a file. */
typedef struct {
    const tn_format *format;
    GHashTable *lacking; /* of the members that witnesses give it; or NULL */
    GPtrArray *columns;
} names;

static void take_name(void *data, const char *name, size_t length)
{
    enum { MOST_COLUMNS = 100000 };
    names *found = data;
    bool is_column = found->format->container->names == TN_COLUMNS;
    g_autofree char *text = is_column || found->lacking ? g_strndup(name, length) : NULL;
    if (is_column && found->columns->len < MOST_COLUMNS)
        g_ptr_array_add(found->columns, g_steal_pointer(&text));
    else if (found->lacking)
        g_hash_table_remove(found->lacking, text);
}

static GHashTable *members_of(const tn_file *file)
{
    GHashTable *members = NULL;
    for (const tn_fact *fact = file->facts; fact; fact = fact->next) {
        for (const char *name = fact->members; name; name = tn_next_word(name)) {
            members = members ? members : g_hash_table_new(g_str_hash, g_str_equal);
            g_hash_table_add(members, (char *)name);
        }
    }
    return members;
}

static tn_finding *find_lacking_members(const tn_file *file, GHashTable *lacking)
{
    for (const tn_fact *fact = file->facts; fact; fact = fact->next) {
        for (const char *name = fact->members; name; name = tn_next_word(name)) {
            guint count = g_hash_table_size(lacking);
            if (g_hash_table_contains(lacking, name))
                return tn_finding_new(TN_ERROR, "corrupt", file->path,
                                      "it lacks %u tensor%s that %s puts in it, %s '%s'; fetch it "
                                      "again, from the build that this index is from",
                                      count, tn_plural(count), fact->by.path,
                                      count == 1 ? "namely" : "such as", name);
        }
    }
    return NULL;
}

static tn_finding *find_other_part(const tn_file *file, tn_verdict verdict)
{
    tn_numbering at;
    if (!verdict.part || !tn_find_total(file->path, strlen(file->path), &at) ||
        (tn_index_of(file->path, &at) == verdict.part &&
         (!verdict.parts || tn_total_of(file->path, &at) == verdict.parts)))
        return NULL;
    return tn_finding_new(
        TN_ERROR, "corrupt", file->path,
        "it says that it is part %u of %u, which its name does not; fetch it again", verdict.part,
        verdict.parts);
}

static tn_finding *find_other_length(const tn_stream *stream, const tn_file *file)
{
    if (!stream->codec || stream->is_quick || stream->flow != TN_ENDED)
        return NULL;
    uint64_t length = stream->offset + (stream->view.end - stream->view.at);
    for (const tn_fact *fact = file->facts; fact; fact = fact->next) {
        if (fact->inflated != TFDSNAME_UNKNOWN && length != fact->inflated &&
            length - fact->header != fact->inflated)
            return tn_finding_new(TN_ERROR, "size", file->path,
                                  "it inflates to %" PRIu64 " bytes, and the manifest says %" PRIu64
                                  "; fetch it again",
                                  length, fact->inflated);
    }
    return NULL;
}

/* The files of a split mostly share their columns, so those are kept once. */
static const char *keep_columns(tn_round *round, GPtrArray *columns)
{
    g_ptr_array_sort(columns, tn_compare_texts);
    g_ptr_array_add(columns, NULL);
    g_autofree char *joined = g_strjoinv("\n", (char **)columns->pdata);
    g_mutex_lock(&round->lock);
    const char *kept = g_string_chunk_insert_const(round->job->strings, joined);
    g_mutex_unlock(&round->lock);
    return kept;
}

static bool is_bare_shard(const char *path)
{
    tn_numbering at;
    return tn_find_total(path, strlen(path), &at) && !strchr(path + at.name, '.');
}

/* A file that does not follow its set's format may be of another, as an old checkpoint among new
 * ones is. Zeros are of no other, and one writer made all of x-00000-of-00004. Opening reads all of
 * a set such as x-0.json in one format. */
static tn_verdict verify(const tn_round *round, tn_stream *stream, tn_file *file)
{
    /* An extension that we don't know may be that of web pages, but x-00001-of-00004 has none. */
    file->format.is_data |= is_bare_shard(file->path);
    file->format.is_data |= tn_may_identify(&file->format) &&
                            (file->role == TN_NAMED || tn_may_be_loose_shard(file->path));
    bool is_guessed = round->is_guess && !is_bare_shard(file->path) && !tn_starts_blank(stream) &&
                      !(file->format.container->shared.is_shown && tn_may_identify(&file->format));
    tn_verdict verdict = tn_verify(stream, &file->format);
    if (!is_guessed || verdict.is == TN_WHOLE)
        return verdict;
    file->format.container = NULL;
    return tn_damage(TN_UNVERIFIED, 0, NULL);
}

static tn_finding *find_damage(const tn_stream *stream, const tn_file *file, tn_verdict verdict)
{
    const char *kind = verdict.is == TN_CORRUPT     ? "corrupt"
                       : verdict.is == TN_TRUNCATED ? "truncated"
                                                    : "unverified";
    if (verdict.line) {
        g_auto(tn_wording) remedy = verdict.remedy ? verdict.remedy() : tn_phrase("fetch it again");
        return tn_finding_new(TN_ERROR, kind, file->path, "%s, on line %" PRIu64 "; %p",
                              verdict.what, verdict.line, &remedy);
    }
    g_autofree char *record = tn_has_records(file) && verdict.examples != TFDSNAME_UNKNOWN
                                  ? g_strdup_printf(": record %" PRIu64, verdict.examples)
                                  : g_strdup("");
    return tn_finding_new(TN_ERROR, kind, file->path, "%s%s, at byte %" PRIu64 "%s; fetch it again",
                          verdict.what, record, verdict.offset,
                          stream->codec ? " of the inflated data" : "");
}

static tn_finding *judge_structure(tn_round *round, tn_stream *stream, tn_file *file)
{
    g_autoptr(GHashTable) lacking = members_of(file);
    g_autoptr(GPtrArray) columns = tn_texts_new();
    names found = {&file->format, lacking, columns};
    stream->on_name = take_name;
    stream->name_data = &found;
    tn_verdict verdict = verify(round, stream, file);
    stream->on_name = NULL;
    stream->name_data = NULL;
    file->read.doubt = verdict.doubt;
    /* Whole compressed chunks are data, though we can't follow what comes after them. */
    file->role = stream->has_trailer ? TN_NAMED : file->role;
    file->read.examples = verdict.examples;
    file->read.level = verdict.is_checksummed        ? TFDSNAME_LEVEL_CHECKSUM
                       : verdict.is != TN_UNVERIFIED ? TFDSNAME_LEVEL_STRUCTURE
                                                     : TFDSNAME_LEVEL_NAME;
    if (verdict.is != TN_WHOLE)
        return verdict.is == TN_UNVERIFIED && !verdict.remedy ? NULL
                                                              : find_damage(stream, file, verdict);
    if (columns->len)
        file->read.columns = keep_columns(round, columns);
    bool has_tensors = file->format.container && file->format.container->names == TN_TENSORS;
    tn_finding *finding = lacking && has_tensors ? find_lacking_members(file, lacking) : NULL;
    if (!finding && tn_expected_size(file) == TFDSNAME_UNKNOWN)
        finding = find_other_length(stream, file);
    return finding ? finding : find_other_part(file, verdict);
}

static tn_finding *judge_content(tn_round *round, tn_stream *stream, tn_file *file)
{
    /* Only a digest speaks for a hidden file: ._x.parquet is no Parquet. */
    if ((!file->size && !file->companion.path) || file->role == TN_WITNESSED)
        return NULL;
    const guchar *start;
    size_t length = file->size <= LONGEST_POINTER ? tn_peek(stream, LONGEST_POINTER, &start) : 0;
    if (length && tn_is_lfs_pointer((const char *)start, length))
        return tn_finding_new(TN_ERROR, "lfs-pointer", file->path,
                              "it is a Git LFS pointer, not the data; run git lfs pull");
    return judge_structure(round, stream, file);
}

static tn_digests *begin_digests(const tn_job *job, tn_stream *stream, const tn_file *file)
{
    tn_digests *digests = tn_digests_begin(stream);
    if (job->index.is_wanted)
        tn_digests_add(digests, "crc32c:", &stream->error);
    for (const tn_fact *fact = file->facts; fact; fact = fact->next) {
        for (const char *digest = fact->digests; digest && !stream->error;
             digest = tn_next_word(digest))
            tn_digests_add(digests, digest, &stream->error);
    }
    stream->tap_crc = tn_digests_lone_crc(digests);
    return digests;
}

static void compare_digests(const tn_job *job, tn_file *file, const tn_digests *digests)
{
    tn_reading *read = &file->read;
    bool has_match = false;
    for (const tn_fact *fact = file->facts; fact; fact = fact->next) {
        for (const char *digest = fact->digests; digest; digest = tn_next_word(digest)) {
            if (!g_ascii_strcasecmp(strchr(digest, ':') + 1, tn_digests_hex(digests, digest))) {
                has_match = true;
            } else if (!read->refuted || read->refuted->by.may_be_outdated) {
                read->refuted = fact;
                read->refuted_digest = digest;
            }
        }
    }
    if (read->refuted && !read->refuted->by.may_be_outdated)
        read->level = MIN(read->level, TFDSNAME_LEVEL_STRUCTURE);
    else if (has_match)
        read->level = TFDSNAME_LEVEL_CHECKSUM;
    if (job->index.is_wanted)
        file->index.crc = (uint32_t)g_ascii_strtoull(tn_digests_hex(digests, "crc32c:"), NULL, 16);
}

static void end_verifier(const tn_verifier *verifier, void *state, tn_file *file)
{
    bool has_matched;
    tn_finding *finding = verifier->end(state, file->path, file->size, &has_matched);
    if (finding && finding->severity == TN_ERROR)
        file->read.level = MIN(file->read.level, TFDSNAME_LEVEL_STRUCTURE);
    else if (has_matched && !file->read.refuted)
        file->read.level = TFDSNAME_LEVEL_CHECKSUM;
    if (file->finding)
        tn_finding_free(finding);
    else
        file->finding = finding;
}

/* The counts of a witness hold only with its own choices. */
static tn_dialect dialect_of(const tn_job *job, const tn_file *file)
{
    tn_dialect dialect = job->options->dialect;
    for (const tn_fact *fact = file->facts; fact; fact = fact->next)
        dialect = tn_dialect_over(fact->by.dialect, dialect);
    return dialect;
}

bool tn_read_file(tn_round *round, tn_file *file)
{
    const tn_job *job = round->job;
    const tn_observer *observer = &job->index.observer;
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, job->store, file->path, file->size, &round->watch);
    stream.companion = file->companion;
    stream.is_quick = tn_is_quick(job->options);
    stream.dialect = dialect_of(job, file);
    stream.threads = round->threads_per_file;
    bool needs_digests = !stream.is_quick && (job->index.is_wanted || tn_has_digest(file));
    g_autoptr(tn_digests) digests =
        needs_digests && !stream.error ? begin_digests(job, &stream, file) : NULL;
    const tn_fact *compared = stream.error ? NULL : tn_fact_with_verifier(file);
    void *state = compared
                      ? compared->by.verifier->begin(compared->by, job->store, &stream, file->size)
                      : NULL;
    file->read.refuted = NULL;
    if (observer->begin)
        observer->begin(observer->data, file, &stream);
    if (!stream.error)
        file->finding = judge_content(round, &stream, file);
    if (digests && !stream.error)
        tn_digests_end(digests, &stream);
    if (digests && !stream.error)
        compare_digests(job, file, digests);
    if (observer->end)
        observer->end(observer->data, file, &stream);
    if (compared)
        end_verifier(compared->by.verifier, state, file);
    file->read.bytes += stream.transferred;
    if (!stream.error)
        return true;
    tn_finding_free(file->finding);
    file->finding = tn_finding_unreadable(file->path, g_steal_pointer(&stream.error));
    file->read.level = TFDSNAME_LEVEL_NAME;
    return false;
}
