/* Input: a listing. It is read as standard input, and also taken as plain paths. */
#include <sys/mman.h>
#include <unistd.h>

#include "../../cli/io/listing.h"
#include "../../cli/io/output.h"
#include "support.h"

static void read_listing(tfdsname_sets *sets, const void *data, size_t size)
{
    int file = memfd_create("listing", 0);
    REQUIRE(file > STDIN_FILENO && pwrite(file, data, size, 0) == (ssize_t)size);
    REQUIRE(dup2(file, STDIN_FILENO) == STDIN_FILENO && close(file) == 0);
    g_autofree char *messages = NULL;
    size_t length;
    FILE *real = stderr;
    stderr = open_memstream(&messages, &length);
    out.separator = '\n';
    add_listing(sets);
    (void)fclose(stderr);
    stderr = real;
    if (length)
        require_printable(g_strdelimit(messages, "\n", ' '));
}

/* Where the digits start in which the paths first differ. */
static size_t index_offset(const GPtrArray *paths)
{
    const char *first = paths->pdata[0];
    size_t shared = strlen(first);
    for (guint i = 1; i < paths->len; i++) {
        while (strncmp(first, paths->pdata[i], shared) != 0)
            shared--;
    }
    while (shared && g_ascii_isdigit(first[shared - 1]))
        shared--;
    return shared;
}

static void require_gaps(const tfdsname_sets *sets, size_t set, const GPtrArray *paths)
{
    size_t offset = index_offset(paths);
    /* A UUID or a time may vary before the index does. */
    bool knows_index = paths->len > 1 && !g_regex_match_simple("\\d{14}|-[[:xdigit:]]{12}",
                                                               paths->pdata[0], G_REGEX_RAW, 0);
    uint64_t missing = 0;
    for (uint64_t from = 0, first, last; tfdsname_sets_missing(sets, set, from, &first, &last);
         from = last + 1) {
        REQUIRE(from <= first && first <= last && last < UINT64_MAX);
        missing += last - first + 1;
        for (guint i = 0; knows_index && i < paths->len; i++) {
            uint64_t index = g_ascii_strtoull((char *)paths->pdata[i] + offset, NULL, 10);
            REQUIRE(index < first || index > last);
        }
    }
    REQUIRE(missing <= tfdsname_sets_expected(sets, set));
    char map[TFDSNAME_MAP_MAX + 1];
    REQUIRE(tfdsname_sets_map(sets, set, map, sizeof map) <= TFDSNAME_MAP_MAX);
}

/* What the patterns of all sets expand to. Frees the sets. */
static GHashTable *expand_sets(tfdsname_sets *sets)
{
    GHashTable *all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t count = tfdsname_sets_finish(sets);
    for (size_t set = 0; set < count; set++) {
        g_autofree char *pattern = tfdsname_sets_pattern(sets, set, 0);
        g_autofree char *braces = tfdsname_sets_pattern(sets, set, TFDSNAME_SETS_BRACES);
        g_autoptr(GPtrArray) paths = expand_literal(pattern);
        g_autoptr(GPtrArray) same = expand_literal(braces);
        require_same_paths(paths, same);
        REQUIRE(paths->len && paths->len == tfdsname_sets_present(sets, set));
        require_gaps(sets, set, paths);
        for (guint i = 0; i < paths->len; i++)
            REQUIRE(g_hash_table_add(all, g_strdup(paths->pdata[i])));
    }
    tfdsname_error *error = NULL;
    g_autoptr(tfdsname_report) findings = tfdsname_check_sets(sets, &error);
    if (succeeded(findings, &error))
        require_sound_report(findings);
    tfdsname_sets_free(sets);
    return all;
}

static void require_exactly(tfdsname_sets *sets, GHashTable *wanted)
{
    g_autoptr(GHashTable) got = expand_sets(sets);
    GHashTableIter each;
    void *path;
    for (g_hash_table_iter_init(&each, wanted); g_hash_table_iter_next(&each, &path, NULL);)
        REQUIRE_EQUAL(path, g_hash_table_lookup(got, path));
    REQUIRE(g_hash_table_size(got) == g_hash_table_size(wanted));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t newlines = 0;
    for (size_t i = 0; i < size; i++)
        newlines += data[i] == '\n';
    if (newlines >= MOST_PATHS)
        return 0;
    tfdsname_sets *sets = tfdsname_sets_new();
    read_listing(sets, data, size);
    g_hash_table_unref(expand_sets(sets));

    g_auto(GStrv) lines = fields_of(data, size, (guint)newlines + 1);
    g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) listing = g_string_new(NULL);
    sets = tfdsname_sets_new();
    for (char **line = lines; *line; line++) {
        tfdsname_error *error = NULL;
        if (!succeeded(tfdsname_sets_add(sets, *line, strlen(*line), &error), &error))
            continue;
        g_hash_table_add(added, *line);
        if (!strpbrk(*line, " \r") && !g_str_has_suffix(*line, "/") &&
            !g_str_has_suffix(*line, "/:")) {
            g_hash_table_add(listed, *line);
            g_string_append_printf(listing, "2024-01-02 03:04:05        678 %s\r\n", *line);
        }
    }
    require_exactly(sets, added);

    /* The same paths, as aws s3 ls prints them. */
    sets = tfdsname_sets_new();
    read_listing(sets, listing->str, listing->len);
    require_exactly(sets, listed);
    return 0;
}
