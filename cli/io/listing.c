#include "io/listing.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "io/input.h"
#include "io/output.h"

#define DATE "\\d{4}-\\d\\d-\\d\\d"
#define SIZE "\\d+(?:\\.\\d+)?(?: ?(?:Bytes?|[kKMGTPE]?i?B))?"

/* What stands before the path in a long listing; or a whole line that names no file. */
static const char columns[] =
    " *" SIZE " +" DATE "T\\d\\d:\\d\\d:\\d\\dZ +" /* gsutil and gcloud storage */
    "|" DATE
    " \\d\\d:\\d\\d:\\d\\d +\\d+(?:\\.\\d+)?(?: (?:Bytes?|[KMGTPE]iB)(?= .))? " /* aws s3 */
    "|-[-rwxsStT]{9}\\+? .*? " DATE " \\d\\d:\\d\\d "                           /* hdfs dfs */
    "|d[-rwxsStT]{9}\\+? .* " DATE " \\d\\d:\\d\\d .*"
    "|(?:TOTAL: \\d+ objects?, .*|Total Objects: \\d+| *Total Size: " SIZE "|Found \\d+ items?) *$";

typedef struct {
    tfdsname_sets *sets;
    pcre2_code *code;
    pcre2_match_data *match;
} reader;

void add_path(tfdsname_sets *sets, const char *path, size_t length)
{
    tfdsname_error *error = NULL;
    if (!tfdsname_sets_add(sets, path, length, &error))
        report(error);
}

static size_t columns_length(reader *r, const char *line, size_t length)
{
    if (!r->code) {
        int code;
        PCRE2_SIZE offset;
        r->code = pcre2_compile((PCRE2_SPTR)columns, PCRE2_ZERO_TERMINATED, PCRE2_ANCHORED, &code,
                                &offset, NULL);
        r->match = pcre2_match_data_create(1, NULL);
        pcre2_jit_compile(r->code, PCRE2_JIT_COMPLETE);
    }
    int result = pcre2_match(r->code, (PCRE2_SPTR)line, length, 0, 0, r->match, NULL);
    if (result < PCRE2_ERROR_NOMATCH) {
        fail(TFDSNAME_ERROR_LIMIT, NULL, "this line is over a limit of PCRE2 (error %d)", result);
        return length;
    }
    return result < 0 ? 0 : pcre2_get_ovector_pointer(r->match)[1];
}

static void take(char *line, size_t length, void *data)
{
    reader *r = data;
    size_t skip = 0;
    if (out.separator) {
        /* A directory, or the heading that gsutil gives one. */
        if (line[length - 1] == '/' ||
            (length > 1 && line[length - 1] == ':' && line[length - 2] == '/'))
            return;
        if (length <= 2 * TFDSNAME_TEXT_MAX && memchr(line, ' ', length))
            skip = columns_length(r, line, length);
    }
    if (skip < length)
        add_path(r->sets, line + skip, length - skip);
}

void add_listing(tfdsname_sets *sets)
{
    reader r = {.sets = sets};
    for_each_line(take, &r);
    pcre2_match_data_free(r.match);
    pcre2_code_free(r.code);
}
