#include "check/content.h"

#include "base/error.h"
#include "stream/digest.h"

bool tn_verifies_digest(const tn_job *job, const tn_fact *fact, const char *digest)
{
    return !tn_is_quick(job->options);
}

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

/* The files of a split mostly share their columns, so those are kept once. */
static const char *keep_columns(tn_job *job, GPtrArray *columns)
{
    g_ptr_array_sort(columns, tn_compare_texts);
    g_ptr_array_add(columns, NULL);
    g_autofree char *joined = g_strjoinv("\n", (char **)columns->pdata);
    g_mutex_lock(&job->lock);
    const char *kept = g_string_chunk_insert_const(job->strings, joined);
    g_mutex_unlock(&job->lock);
    return kept;
}

static bool is_bare_shard(const char *path)
{
    tn_numbering at;
    return tn_find_total(path, strlen(path), &at) && !strchr(path + at.name, '.');
}

/* A file that does not follow its set's format may be of another, as an old checkpoint among new
 * ones is. Zeros are of no other, and one writer made all of x-00000-of-00004. */
static tn_verdict verify(tn_stream *stream, tn_file *file)
{
    /* An extension that we don't know may be that of web pages, but x-00001-of-00004 has none. */
    file->format.is_data |= is_bare_shard(file->path);
    bool is_guessed = file->is_inferred && !is_bare_shard(file->path) && !tn_starts_blank(stream);
    tn_verdict verdict = tn_verify(stream, &file->format);
    if (!is_guessed || verdict.is == TN_WHOLE)
        return verdict;
    file->format.container = NULL;
    return tn_damage(TN_UNVERIFIED, 0, NULL);
}

static tn_finding *find_damage(const tn_stream *stream, const tn_file *file, tn_verdict verdict)
{
    g_autofree char *record = tn_by_checksums(file) && verdict.examples != TFDSNAME_UNKNOWN
                                  ? g_strdup_printf(": record %" PRIu64, verdict.examples)
                                  : g_strdup("");
    return tn_finding_new(TN_ERROR, verdict.is == TN_CORRUPT ? "corrupt" : "truncated", file->path,
                          "%s%s, at byte %" PRIu64 "%s; fetch it again", verdict.what, record,
                          verdict.offset, stream->codec ? " of the inflated data" : "");
}

static tn_finding *judge_structure(tn_job *job, tn_stream *stream, tn_file *file)
{
    g_autoptr(GHashTable) lacking = members_of(file);
    g_autoptr(GPtrArray) columns = tn_texts_new();
    names found = {&file->format, lacking, columns};
    stream->on_name = take_name;
    stream->name_data = &found;
    tn_verdict verdict = verify(stream, file);
    stream->on_name = NULL;
    stream->name_data = NULL;
    file->doubt = verdict.doubt;
    /* Whole compressed chunks are data, though we can't follow what comes after them. */
    file->role = stream->has_trailer ? TN_NAMED : file->role;
    file->is_verified = verdict.is != TN_UNVERIFIED;
    file->examples = verdict.examples;
    file->level = verdict.is_checksummed ? TFDSNAME_LEVEL_CHECKSUM
                  : file->is_verified    ? TFDSNAME_LEVEL_STRUCTURE
                                         : TFDSNAME_LEVEL_NAME;
    if (verdict.is != TN_WHOLE)
        return verdict.is == TN_UNVERIFIED ? NULL : find_damage(stream, file, verdict);
    if (columns->len)
        file->columns = keep_columns(job, columns);
    bool has_tensors = file->format.container && file->format.container->names == TN_TENSORS;
    tn_finding *finding = lacking && has_tensors ? find_lacking_members(file, lacking) : NULL;
    return finding ? finding : find_other_part(file, verdict);
}

static tn_finding *judge_content(tn_job *job, tn_stream *stream, tn_file *file)
{
    /* Only a digest speaks for a hidden file: ._x.parquet is no Parquet. */
    if ((!file->size && !file->companion.path) || file->role == TN_WITNESSED)
        return NULL;
    const guchar *start;
    size_t length = file->size <= TN_POINTER_MAX ? tn_peek(stream, TN_POINTER_MAX, &start) : 0;
    if (length && tn_is_lfs_pointer((const char *)start, length))
        return tn_finding_new(TN_ERROR, "lfs-pointer", file->path,
                              "it is a Git LFS pointer, not the data; run git lfs pull");
    return judge_structure(job, stream, file);
}

/* Gives NULL if nothing needs every byte. `vouches` is set if a digest will show that the file is
 * as its writer left it, which stands in for the tests of a full check. */
static tn_digests *begin_digests(const tn_job *job, tn_stream *stream, const tn_file *file,
                                 bool *vouches)
{
    tn_digests *digests = !tn_is_quick(job->options) ? tn_digests_begin(stream) : NULL;
    if (job->is_indexing)
        tn_digests_add(digests, "crc32c:", &stream->error);
    for (const tn_fact *fact = file->facts; fact; fact = fact->next) {
        for (const char *digest = fact->digests; digest; digest = tn_next_word(digest)) {
            if (stream->error || !tn_verifies_digest(job, fact, digest))
                continue;
            digests = digests ? digests : tn_digests_begin(stream);
            tn_digests_add(digests, digest, &stream->error);
            *vouches |= !fact->by.is_index && !job->is_indexing;
        }
    }
    return digests;
}

static void compare_digests(const tn_job *job, tn_file *file, const tn_digests *digests)
{
    bool has_match = false;
    for (const tn_fact *fact = file->facts; fact; fact = fact->next) {
        for (const char *digest = fact->digests; digest; digest = tn_next_word(digest)) {
            if (!tn_verifies_digest(job, fact, digest))
                continue;
            file->is_verified = true;
            if (!g_ascii_strcasecmp(strchr(digest, ':') + 1, tn_digests_hex(digests, digest))) {
                has_match = true;
            } else if (!file->refuted || file->refuted->by.may_be_outdated) {
                file->refuted = fact;
                file->refuted_digest = digest;
            }
        }
    }
    if (has_match && (!file->refuted || file->refuted->by.may_be_outdated))
        file->level = TFDSNAME_LEVEL_CHECKSUM;
    else if (file->refuted && !file->refuted->by.may_be_outdated)
        file->level = MIN(file->level, TFDSNAME_LEVEL_STRUCTURE);
    if (job->is_indexing)
        file->crc = (uint32_t)g_ascii_strtoull(tn_digests_hex(digests, "crc32c:"), NULL, 16);
}

static bool read_once(tn_job *job, tn_file *file, tn_watch *watch, unsigned threads, bool may_vouch)
{
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, job->store, file->path, file->size, watch);
    stream.companion = file->companion;
    bool vouches = false;
    g_autoptr(tn_digests) digests =
        stream.error ? NULL : begin_digests(job, &stream, file, &vouches);
    stream.is_quick = tn_is_quick(job->options);
    stream.tap_crc = digests ? tn_digests_lone_crc(digests) : NULL;
    stream.threads = threads;
    file->refuted = NULL;
    if (job->observer.begin)
        job->observer.begin(job->observer.data, file, &stream);
    if (!stream.error)
        file->finding = judge_content(job, &stream, file);
    if (digests && !stream.error)
        tn_digests_end(digests, &stream);
    if (digests && !stream.error)
        compare_digests(job, file, digests);
    if (job->observer.end)
        job->observer.end(job->observer.data, file, &stream);
    atomic_fetch_add(&job->bytes_read, stream.transferred);
    if (!stream.error)
        return true;
    tn_finding_free(file->finding);
    file->finding = tn_finding_unreadable(file->path, g_steal_pointer(&stream.error));
    file->is_verified = false;
    file->level = TFDSNAME_LEVEL_NAME;
    return false;
}

bool tn_read_content_of(tn_job *job, tn_file *file, tn_watch *watch, unsigned threads)
{
    if (!read_once(job, file, watch, threads, true))
        return false;
    /* A digest that is merely outdated stands in for nothing. */
    bool needs_own_tests = !file->finding && file->refuted && file->refuted->by.may_be_outdated;
    return !needs_own_tests ||
           read_once(job, file, &(tn_watch){.stop = watch->stop}, threads, false);
}
