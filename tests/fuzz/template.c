/* Input, a line each: template, dataset, split, file format, directory, shard count, a path,
 * the first number, and a value for every second variable of the user's. */
#include "support.h"

enum { TEXT, DATASET, SPLIT, FILE_FORMAT, DIRECTORY, SHARDS, PATH, START, VALUE, FIELDS };

/* Returns 1, 0, or -1 at a limit. */
static int match(tfdsname_matcher *matcher, const char *path)
{
    tfdsname_error *error = NULL;
    int result = tfdsname_matcher_match(matcher, path, strlen(path), &error);
    succeeded(result >= 0, &error);
    if (result > 0) {
        g_autoptr(tfdsname_template) copy = tfdsname_matcher_template(matcher, &error);
        succeeded(copy, &error);
    }
    return result;
}

/* Moves to `next`, unless making it failed. */
static void advance(tfdsname_template **tmpl, tfdsname_template *next, tfdsname_error **error)
{
    if (succeeded(next, error)) {
        tfdsname_template_free(*tmpl);
        *tmpl = next;
    }
}

/* A path that was formatted matches, and the parts of the match format to it again. */
static void require_round_trip(tfdsname_matcher *matcher, const char *path, bool has_widths)
{
    int result = match(matcher, path);
    REQUIRE(result);
    g_autoptr(tfdsname_template) filled =
        result > 0 && has_widths ? tfdsname_matcher_template(matcher, NULL) : NULL;
    char again[TFDSNAME_TEXT_MAX + 1];
    if (filled &&
        tfdsname_template_format(filled, tfdsname_matcher_index(matcher),
                                 tfdsname_matcher_shards(matcher), again, sizeof again, NULL))
        REQUIRE_EQUAL(path, again);
}

static void require_notations(const tfdsname_template *tmpl, uint64_t shards, const GPtrArray *all)
{
    for (tfdsname_notation as = TFDSNAME_AS_PATTERN; as <= TFDSNAME_AS_REGEX; as++) {
        if (as == TFDSNAME_AS_BRACES && shards > MOST_PATHS)
            continue; /* a repeated index is spelled out, in up to 16 MiB */
        tfdsname_error *error = NULL;
        g_autoptr(tfdsname_error) warnings = NULL;
        g_autofree char *text =
            tfdsname_template_describe(tmpl, as, TFDSNAME_UNKNOWN, shards, &warnings, &error);
        require_sound(warnings);
        bool described = succeeded(text, &error);
        if (all &&
            (as == TFDSNAME_AS_BRACES || (as == TFDSNAME_AS_PATTERN && described && !warnings))) {
            REQUIRE(described);
            g_autoptr(GPtrArray) back = expand_literal(text);
            require_same_paths(all, back);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(GStrv) fields = fields_of(data, size, FIELDS);
    tfdsname_error *error = NULL;
    g_autoptr(tfdsname_template) tmpl = tfdsname_template_parse(fields[TEXT], &error);
    g_autofree char *fixed = correction(error);
    if (fixed) {
        g_autoptr(tfdsname_template) meant = tfdsname_template_parse(fixed, NULL);
        REQUIRE(meant);
    }
    if (!succeeded(tmpl, &error))
        return 0;
    for (tfdsname_field field = TFDSNAME_FIELD_DATASET; field <= TFDSNAME_FIELD_DIR; field++) {
        const char *value = fields[DATASET + field];
        advance(&tmpl, tfdsname_template_with(tmpl, field, *value ? value : NULL, &error), &error);
    }
    uint64_t start = g_ascii_strtoull(fields[START], NULL, 10);
    advance(&tmpl, tfdsname_template_with_start(tmpl, start, &error), &error);
    g_autoptr(tfdsname_matcher) open = tfdsname_matcher_new(tmpl, NULL);
    const char *name;
    for (size_t i = 0; (name = tfdsname_template_variable(tmpl, i, NULL)); i++) {
        const char *value = i % 2 ? "v" : fields[VALUE];
        advance(&tmpl, tfdsname_template_with_variable(tmpl, name, value, &error), &error);
    }
    if (open)
        match(open, fields[PATH]);
    /* Without a width, a number matches more zeros than it formats. */
    bool has_widths = !strstr(fields[TEXT], "INDEX}") && !strstr(fields[TEXT], "SHARDS}") &&
                      !strstr(fields[TEXT], "OF_Y}");
    g_autoptr(tfdsname_matcher) matcher = tfdsname_matcher_new(tmpl, &error);
    if (succeeded(matcher, &error))
        match(matcher, fields[PATH]);

    uint64_t shards = g_ascii_strtoull(fields[SHARDS], NULL, 10);
    g_autoptr(tfdsname_paths) paths = tfdsname_template_paths(tmpl, shards, &error);
    g_autoptr(GPtrArray) all = succeeded(paths, &error) && shards ? collect(paths) : NULL;
    const uint64_t indexes[] = {0, shards / 2, shards - 1};
    for (size_t i = 0; paths && shards && i < G_N_ELEMENTS(indexes); i++) {
        char path[TFDSNAME_TEXT_MAX + 1];
        REQUIRE(tfdsname_template_format(tmpl, indexes[i], shards, path, sizeof path, NULL));
        if (all)
            REQUIRE_EQUAL(path, all->pdata[indexes[i]]);
        if (matcher)
            require_round_trip(matcher, path, has_widths);
        if (open)
            require_round_trip(open, path, has_widths);
    }
    require_notations(tmpl, shards, all);
    return 0;
}
