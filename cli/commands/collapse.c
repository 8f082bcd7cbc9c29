#include <inttypes.h>

#include "commands/commands.h"
#include "io/listing.h"
#include "io/output.h"
#include "io/records.h"

enum { PATTERN, PRESENT, EXPECTED, MISSING };
static const char *const fields[] = {"pattern", "present", "expected", "missing", NULL};

enum { MOST_RANGES_SHOWN = 4 };

typedef struct {
    const tfdsname_sets *sets;
    size_t i;
    unsigned flags;
    bool for_people;
    bool with_map;
    size_t *last_refused; /* a field may be asked for twice */
} row;

static value missing_as_json(const row *r, GString *scratch)
{
    g_string_append_c(scratch, '[');
    uint64_t first;
    for (uint64_t from = 0, last; tfdsname_sets_missing(r->sets, r->i, from, &first, &last);
         from = last + 1)
        g_string_append_printf(scratch, "%s[%" PRIu64 ",%" PRIu64 "]", from ? "," : "", first,
                               last);
    return json_value(g_string_append_c(scratch, ']'));
}

static value missing_for_people(const row *r, GString *scratch)
{
    uint64_t first;
    int shown = 0;
    for (uint64_t from = 0, last; tfdsname_sets_missing(r->sets, r->i, from, &first, &last);
         from = last + 1) {
        if (shown++ == MOST_RANGES_SHOWN) {
            g_string_append(scratch, ", ...");
            break;
        }
        g_string_append_printf(scratch, "%s%" PRIu64, from ? ", " : "", first);
        if (last > first)
            g_string_append_printf(scratch, "-%" PRIu64, last);
    }
    char map[TFDSNAME_MAP_MAX + 1];
    if (shown && r->with_map && tfdsname_sets_map(r->sets, r->i, map, sizeof map))
        g_string_append_printf(scratch, " [%s]", map);
    return text_value(shown ? scratch->str : NULL);
}

static value get_field(const void *record, field which, GString *scratch)
{
    const row *r = record;
    if (which.id == MISSING)
        return (r->for_people ? missing_for_people : missing_as_json)(r, scratch);
    if (which.id != PATTERN)
        return number_value(
            VALUE_COUNT,
            (which.id == PRESENT ? tfdsname_sets_present : tfdsname_sets_expected)(r->sets, r->i));
    g_autofree char *pattern = tfdsname_sets_pattern(r->sets, r->i, r->flags);
    if (strlen(pattern) > TFDSNAME_PATTERN_MAX && *r->last_refused != r->i) {
        *r->last_refused = r->i;
        fail(
            TFDSNAME_ERROR_LIMIT, "collapse the list in parts, or give it to check -",
            "the pattern that starts with '%.60s' is over the limit of 16 MiB, so expand can't read it",
            pattern);
    }
    return text_value(g_string_assign(scratch, pattern)->str);
}

static void run(const arguments *args)
{
    g_auto(printer) records = {0};
    if (!printer_init(&records, args, get_field, "pattern,present,expected,missing", true))
        return;
    tfdsname_sets *sets = tfdsname_sets_new();
    if (!args->operand_count)
        add_listing(sets);
    for (char **operand = args->operands; *operand; operand++) {
        if (strcmp(*operand, "-") == 0)
            add_listing(sets);
        else
            add_path(sets, *operand, strlen(*operand));
    }
    row r = {sets,
             0,
             given(args, OPT_BRACES) ? TFDSNAME_SETS_BRACES : 0,
             !for_scripts(args),
             out.is_terminal,
             &(size_t){SIZE_MAX}};
    for (size_t count = tfdsname_sets_finish(sets); r.i < count; r.i++)
        print_record(&records, &r);
    tfdsname_sets_free(sets);
}

const command collapse_command = {
    .name = "collapse",
    .group = GROUP_NAMES,
    .operands = "[PATH]...",
    .summary = "fold paths into patterns, and show their gaps",
    .details = "Prints a record for each shard set. Its pattern expands to exactly those paths.\n"
               "Without operands, it reads one path a line, or a listing from ls -l, gsutil,\n"
               "gcloud storage, aws s3, s5cmd, hdfs dfs or rclone. It touches no file.",
    .examples = "find \"$TFDS_DATA_DIR/digits/2.0.0\" -type f | tfdsname collapse\n"
                "tfdsname collapse --json x-00000-of-00005 x-00001-of-00005 x-00003-of-00005",
    .most_operands = ANY_NUMBER,
    .options = {OPT_BRACES, OPT_JSON, OPT_GET},
    .fields = fields,
    .run = run,
};
