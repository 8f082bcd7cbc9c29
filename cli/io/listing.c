#include "io/listing.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "io/input.h"
#include "io/output.h"

#define DATE "\\d{4}-\\d\\d-\\d\\d"
#define SIZE "(\\d+(?:\\.\\d+)?(?: ?(?:Bytes?|[kKMGTPE]?i?B))?)"
#define LS_SIZE "(\\d+(?:[.,]\\d+)?[BkKMGTPE]?)"
#define LS_TIME                                                                          \
    "(?:(?:\\S+ +\\d\\d?|\\d\\d?\\.? +(?!" DATE ")\\S+) +(?:\\d\\d:\\d\\d|\\d{4})|" DATE \
    " \\d\\d:\\d\\d(?::[\\d.]+ [-+]\\d{4})?) "
#define LS_COLUMNS "[-rwxsStT]{9}[.+@]? +\\d+ .*? " LS_SIZE " +" LS_TIME

/* What stands before the path in a long listing; or a whole line that names no file. In each
 * alternative, group 1 is the size. */
static const char columns[] =
    "(?| *" SIZE " +" DATE "T\\d\\d:\\d\\d:\\d\\dZ +" /* gsutil and gcloud storage */
    "|" DATE
    " \\d\\d:\\d\\d:\\d\\d +(\\d+(?:\\.\\d+)?(?: (?:Bytes?|[KMGTPE]iB)(?= .))?) " /* aws s3 */
    "|-[-rwxsStT]{9}\\+? .*? (?:(\\d+) +)?" DATE " \\d\\d:\\d\\d "                /* hdfs dfs */
    "|d[-rwxsStT]{9}\\+? .* " DATE " \\d\\d:\\d\\d .*"
    "|[-l]" LS_COLUMNS "|[bcdps]" LS_COLUMNS ".*" /* ls -l */
    "|\\d{4}/\\d\\d/\\d\\d \\d\\d:\\d\\d:\\d\\d +(?:[A-Z_]+ +)?(?:[0-9a-f]{32}(?:-\\d+)? +)?" LS_SIZE
    "  ?"                  /* s5cmd */
    "|" SIZE " +(?=gs://)" /* gsutil du */
    "| *(?:(\\d+)|-1)(?<=.{9}) (?:" DATE
    " \\d\\d:\\d\\d:\\d\\d\\.\\d{9} )?(?=.)" /* rclone ls and lsl */
    "|(?:TOTAL: \\d+ objects?, .*|Total Objects: \\d+| *Total Size: " SIZE
    "|Found \\d+ items?) *$)";

typedef struct {
    tfdsname_sets *sets;
    pcre2_code *code;
    pcre2_match_data *match;
    /* ls starts a directory with "total N", under "DIR:" if it lists several. Either could be a
     * path, so they wait for the next line. */
    char *heading;
    char *total;
    char *dir; /* from the last heading, with its slash */
    bool is_ls;
    bool warned;
} reader;

static void add_file(tfdsname_sets *sets, const char *path, size_t length, uint64_t size)
{
    tfdsname_error *error = NULL;
    if (size == TFDSNAME_UNKNOWN ? !tfdsname_sets_add(sets, path, length, &error)
                                 : !tfdsname_sets_add_sized(sets, path, length, size, &error))
        report(error);
}

void add_path(tfdsname_sets *sets, const char *path, size_t length)
{
    add_file(sets, path, length, TFDSNAME_UNKNOWN);
}

static size_t columns_length(reader *r, const char *line, size_t length)
{
    if (!r->code) {
        int code;
        PCRE2_SIZE offset;
        r->code = pcre2_compile((PCRE2_SPTR)columns, PCRE2_ZERO_TERMINATED, PCRE2_ANCHORED, &code,
                                &offset, NULL);
        r->match = pcre2_match_data_create(2, NULL);
        pcre2_jit_compile(r->code, PCRE2_JIT_COMPLETE);
    }
    int result = pcre2_match(r->code, (PCRE2_SPTR)line, length, 0, 0, r->match, NULL);
    if (result < PCRE2_ERROR_NOMATCH) {
        fail(TFDSNAME_ERROR_LIMIT, NULL, "this line is over a limit of PCRE2 (error %d)", result);
        return length;
    }
    return result < 0 ? 0 : pcre2_get_ovector_pointer(r->match)[1];
}

/* The size in the line that columns_length() has just matched, unless it is absent or rounded. */
static uint64_t listed_size(const reader *r, const char *line)
{
    const PCRE2_SIZE *group = pcre2_get_ovector_pointer(r->match) + 2;
    if (group[0] == PCRE2_UNSET)
        return TFDSNAME_UNKNOWN;
    char *unit;
    uint64_t size = g_ascii_strtoull(line + group[0], &unit, 10);
    bool is_in_bytes = unit == line + group[1] || unit[*unit == ' '] == 'B';
    return is_in_bytes ? size : TFDSNAME_UNKNOWN;
}

static void release(reader *r, char **held)
{
    if (*held)
        add_path(r->sets, *held, strlen(*held));
    g_clear_pointer(held, g_free);
}

/* Takes the held lines for what ls prints before a directory's entries. */
static void enter_directory(reader *r)
{
    if (r->heading) {
        g_free(r->dir);
        r->dir = g_steal_pointer(&r->heading);
        size_t colon = strlen(r->dir) - 1;
        r->dir[colon] = colon && r->dir[colon - 1] == '/' ? '\0' : '/';
    }
    g_clear_pointer(&r->total, g_free);
    r->is_ls = true;
}

static bool is_total(const char *line)
{
    static const char word[] = "total ";
    if (*line != *word || !g_str_has_prefix(line, word))
        return false;
    line += strlen(word);
    size_t digits = strspn(line, "0123456789.,");
    return digits && (!line[digits] || (strchr("BkKMGTPE", line[digits]) && !line[digits + 1]));
}

/* Settles the lines that were held, and says whether this one is held in turn. */
static bool hold(reader *r, const char *line, size_t length, bool has_columns, bool is_entry)
{
    bool total = is_total(line);
    if (r->total && (is_entry || r->is_ls || (r->heading && line[length - 1] == ':')))
        enter_directory(r);
    /* gsutil gives a directory a heading too, but full paths below it. */
    if (r->heading && (r->total || !total) && g_str_has_suffix(r->heading, "/:"))
        g_clear_pointer(&r->heading, g_free);
    if (r->total || !total)
        release(r, &r->heading);
    release(r, &r->total);
    char **place = total ? &r->total : !has_columns && line[length - 1] == ':' ? &r->heading : NULL;
    if (place)
        *place = g_strdup(line);
    return place;
}

/* Cuts off the generation that gsutil ls -a appends, and what -la puts after that. */
static void cut_generation(char *path, size_t *length, bool has_columns)
{
    enum { FEWEST_DIGITS = 10 };
    char *mark = *path == 'g' && g_str_has_prefix(path, "gs://") ? strrchr(path, '#') : NULL;
    size_t digits = mark ? strspn(mark + 1, "0123456789") : 0;
    if (digits < FEWEST_DIGITS)
        return;
    const char *rest = mark + 1 + digits;
    if (has_columns ? g_str_has_prefix(rest, "  metageneration=") : !*rest) {
        *mark = '\0';
        *length = (size_t)(mark - path);
    }
}

static void take(char *line, size_t length, void *data)
{
    reader *r = data;
    if (!out.separator) {
        add_path(r->sets, line, length);
        return;
    }
    size_t skip = 0;
    if (length <= 2 * TFDSNAME_TEXT_MAX && memchr(line, ' ', length))
        skip = columns_length(r, line, length);
    bool is_entry = skip && strchr("-lbcdps", *line); /* it starts with a file's mode */
    if (hold(r, line, length, skip, is_entry) || skip == length)
        return;
    char *path = line + skip;
    length -= skip;
    bool is_link = is_entry && *line == 'l'; /* its size is not its target's */
    uint64_t size = skip && !is_link ? listed_size(r, line) : TFDSNAME_UNKNOWN;
    char *arrow = is_link ? strstr(path, " -> ") : NULL;
    if (arrow)
        length = (size_t)(arrow - path);
    cut_generation(path, &length, skip);
    if (!length || path[length - 1] == '/' || g_str_has_suffix(path, "/:"))
        return;
    if (path[length - 1] == ' ' && !r->warned) {
        r->warned = true;
        fail(TFDSNAME_WARNING_AMBIGUOUS, NULL,
             "this line ends in a space, which is taken as part of the path, here and below");
    }
    if (is_entry && r->dir) {
        g_autofree char *joined = g_strdup_printf("%s%.*s", r->dir, (int)length, path);
        add_file(r->sets, joined, strlen(joined), size);
    } else {
        add_file(r->sets, path, length, size);
    }
}

void add_listing(tfdsname_sets *sets)
{
    reader r = {.sets = sets};
    for_each_line(take, &r);
    hold(&r, "/", 1, false, false); /* as if a directory's line followed, to settle the last ones */
    g_free(r.dir);
    pcre2_match_data_free(r.match);
    pcre2_code_free(r.code);
}
