#include "shard/paths.h"

#include "base/error.h"
#include "base/number.h"

struct tfdsname_paths {
    tn_source source;
    tn_share share;
    tfdsname_error *warnings;
    uint64_t left; /* paths of the share still to give */
    uint64_t skip; /* how far the next of them is from the run's path */
    tn_run run;
};

tfdsname_paths *tn_paths_new(tn_source source, tn_share share, tfdsname_error *warnings)
{
    tfdsname_paths *paths = g_new0(tfdsname_paths, 1);
    paths->source = source;
    paths->share = share;
    paths->warnings = warnings;
    paths->left = share.count;
    paths->skip = share.first;
    return paths;
}

typedef struct {
    GArray *texts;
    GArray *indexes; /* or NULL */
    guint next;
} list_cursor;

static void list_next(void *state, tn_run *run)
{
    list_cursor *at = state;
    tn_run_of_one(run, g_array_index(at->texts, char *, at->next++));
}

static void list_free(void *state)
{
    list_cursor *at = state;
    g_array_unref(at->texts);
    g_clear_pointer(&at->indexes, g_array_unref);
    g_free(at);
}

static tn_shard_id list_identify(const void *state, uint64_t place)
{
    const list_cursor *at = state;
    return (tn_shard_id){NULL, g_array_index(at->indexes, uint64_t, place)};
}

static void free_text(void *text)
{
    g_free(*(char **)text);
}

GArray *tn_path_list_new(void)
{
    GArray *texts = g_array_new(FALSE, FALSE, sizeof(char *));
    g_array_set_clear_func(texts, free_text);
    return texts;
}

tfdsname_paths *tn_paths_of_list(GArray *texts, tn_share share, tfdsname_error *warnings)
{
    list_cursor *at = g_new(list_cursor, 1);
    *at = (list_cursor){texts};
    return tn_paths_new((tn_source){list_next, list_free, at}, share, warnings);
}

tfdsname_paths *tn_paths_of_shards(GArray *texts, GArray *indexes)
{
    list_cursor *at = g_new(list_cursor, 1);
    *at = (list_cursor){texts, indexes};
    return tn_paths_new((tn_source){list_next, list_free, at, list_identify},
                        tn_share_run(texts->len, 0, 1), NULL);
}

void tfdsname_paths_free(tfdsname_paths *paths)
{
    if (!paths)
        return;
    paths->source.free(paths->source.state);
    tfdsname_error_free(paths->warnings);
    g_free(paths);
}

uint64_t tfdsname_paths_count(const tfdsname_paths *paths)
{
    return paths->share.count;
}

const tfdsname_error *tfdsname_paths_warnings(const tfdsname_paths *paths)
{
    return paths->warnings;
}

/* Adds to the decimal number that ends before `end`, which has room for the sum. */
static void add_decimal(char *end, uint64_t amount)
{
    while (amount) {
        amount += (uint64_t)(*--end - '0');
        *end = (char)('0' + amount % 10);
        amount /= 10;
    }
}

void tn_run_of_one(tn_run *run, const char *path)
{
    run->length = g_strlcpy(run->path, path, sizeof run->path);
    run->count = run->step = 1;
    run->digits_start = run->digits_end = 0;
}

void tn_run_advance(tn_run *run, uint64_t by)
{
    add_decimal(run->path + run->digits_end, by * run->step);
    run->count -= by;
}

/* Makes the next path of the share the run's path, without taking it. */
static void seek(tfdsname_paths *paths)
{
    while (paths->skip >= paths->run.count) {
        paths->skip -= paths->run.count;
        paths->source.next(paths->source.state, &paths->run);
    }
    tn_run_advance(&paths->run, paths->skip);
    paths->skip = 0;
}

static uint64_t left_in_run(const tfdsname_paths *paths)
{
    return MIN(paths->left, (paths->run.count - 1) / paths->share.stride + 1);
}

static void take(tfdsname_paths *paths, uint64_t count)
{
    paths->left -= count;
    paths->skip = count * paths->share.stride;
}

const char *tfdsname_paths_next(tfdsname_paths *paths, size_t *length)
{
    if (!paths->left)
        return NULL;
    seek(paths);
    take(paths, 1);
    if (length)
        *length = paths->run.length;
    return paths->run.path;
}

static tn_shard_id identify_last(const tfdsname_paths *paths)
{
    uint64_t given = paths->share.count - paths->left;
    if (!given || !paths->source.identify)
        return (tn_shard_id){NULL, TFDSNAME_UNKNOWN};
    return paths->source.identify(paths->source.state,
                                  paths->share.first + (given - 1) * paths->share.stride);
}

const char *tfdsname_paths_split(const tfdsname_paths *paths)
{
    return identify_last(paths).split;
}

uint64_t tfdsname_paths_index(const tfdsname_paths *paths)
{
    return identify_last(paths).index;
}

bool tn_paths_next_run(tfdsname_paths *paths, tn_run *run)
{
    if (!paths->left)
        return false;
    seek(paths);
    memcpy(run, &paths->run, offsetof(tn_run, path) + paths->run.length + 1);
    run->count = left_in_run(paths);
    run->step = run->count > 1 ? run->step * paths->share.stride : 1;
    take(paths, run->count);
    return true;
}

/* Writes `count` lines, each `amount` above the one before. */
static void write_lines(const tn_run *run, char separator, uint64_t amount, size_t count, char *out)
{
    enum { BLOCK = 100 };
    size_t line = run->length + 1;
    memcpy(out, run->path, run->length);
    out[run->length] = separator;
    for (size_t i = 1; i < MIN(count, BLOCK); i++) {
        memcpy(out + i * line, out + (i - 1) * line, line);
        add_decimal(out + i * line + run->digits_end, amount);
    }
    /* A hundred lines on, the last two digits repeat, so the rest is copied a block at a time. */
    for (size_t done = BLOCK; done < count; done += BLOCK) {
        size_t size = MIN(count - done, BLOCK) * line;
        char *block = out + done * line;
        memcpy(block, block - BLOCK * line, size);
        for (size_t end = run->digits_end - 2; end < size; end += line) {
            if (amount == 1 && block[end - 1] != '9')
                block[end - 1]++;
            else
                add_decimal(block + end, amount);
        }
    }
}

int64_t tfdsname_paths_read(tfdsname_paths *paths, char separator, char *buffer, size_t size,
                            tfdsname_error **error)
{
    if (size <= TFDSNAME_TEXT_MAX || tn_is_digit(separator)) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                "paths need a buffer of more than 4 KiB, and a separator that is no digit");
        return -1;
    }
    size_t used = 0;
    for (const tn_run *run = &paths->run; paths->left;) {
        seek(paths);
        size_t count = (size_t)MIN(left_in_run(paths), (size - used) / (run->length + 1));
        bool clashes = memchr(run->path, separator, run->length) != NULL;
        if (clashes && !used) {
            tn_fail(error, TFDSNAME_ERROR_CONFLICT, "the path '%s' holds the separator", run->path);
            tn_hint(error, "separate paths by NUL (-0)");
            return -1;
        }
        if (clashes || !count)
            break;
        write_lines(run, separator, run->step * paths->share.stride, count, buffer + used);
        used += count * (run->length + 1);
        take(paths, count);
    }
    return (int64_t)used;
}
