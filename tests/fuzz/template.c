/* Input, a line each: template, dataset, split, file format, directory, shard count, a path. */
#include "support.h"

enum { TEXT, DATASET, SPLIT, FILE_FORMAT, DIRECTORY, SHARDS, PATH, FIELDS };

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
        tfdsname_template *next =
            tfdsname_template_with(tmpl, field, *value ? value : NULL, &error);
        if (succeeded(next, &error)) {
            tfdsname_template_free(tmpl);
            tmpl = next;
        }
    }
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
        REQUIRE(!matcher || match(matcher, path));
    }
    require_notations(tmpl, shards, all);
    return 0;
}
