#include "setup.h"

#include "io/input.h"
#include "sharing.h"

/* Splits a value such as FROM=TO. `to` points into it. */
static char *pair_from(option_id id, const char *text, const char **to)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1]) {
        fail_usage(NULL, "--%s takes %s, not '%s'", option_specs[id].name, option_specs[id].value,
                   text);
        return NULL;
    }
    *to = equals + 1;
    return g_strndup(text, (size_t)(equals - text));
}

static bool add_pairs(tfdsname_options *options, const arguments *args, option_id id,
                      void (*add)(tfdsname_options *, const char *, const char *))
{
    const GPtrArray *pairs = args->values[id];
    g_autoptr(GHashTable) meanings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; pairs && i < pairs->len; i++) {
        const char *to;
        g_autofree char *from = pair_from(id, pairs->pdata[i], &to);
        if (!from)
            return false;
        const char *earlier = g_hash_table_lookup(meanings, from);
        if (earlier && strcmp(earlier, to) != 0)
            return fail_usage(NULL, "--%s gives '%s' two meanings", option_specs[id].name, from);
        g_hash_table_insert(meanings, g_strdup(from), (char *)to);
        add(options, from, to);
    }
    return true;
}

static void keep_path(char *path, size_t length, void *paths)
{
    g_ptr_array_add(paths, g_strndup(path, length));
}

static bool add_index_files(tfdsname_options *options, const char *name)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for_each_line(keep_path, paths);
    tfdsname_options_add_index_files(options, name, (const char *const *)paths->pdata, paths->len);
    return exit_status() == STATUS_YES;
}

static bool add_index_splits(tfdsname_options *options, const GPtrArray *pairs)
{
    unsigned lists = 0;
    for (guint i = 0; pairs && i < pairs->len; i++) {
        const char *pattern;
        g_autofree char *name = pair_from(OPT_INDEX_SPLIT, pairs->pdata[i], &pattern);
        if (!name)
            return false;
        if (strcmp(pattern, "-") != 0)
            tfdsname_options_add_index_split(options, name, pattern);
        else if (lists++)
            return fail_usage("name the files of the others by patterns",
                              "only one --split can read standard input");
        else if (!add_index_files(options, name))
            return false;
    }
    return true;
}

static bool add_conditions(tfdsname_options *options, const GPtrArray *conditions)
{
    tfdsname_error *error = NULL;
    bool ok = true;
    for (guint i = 0; ok && conditions && i < conditions->len; i++)
        ok = tfdsname_options_add_where(options, conditions->pdata[i], &error);
    report(error);
    return ok;
}

/* Bytes, or with a unit such as G, GB or GiB, which all mean 2^30. 0 if it is no size. */
static uint64_t size_from(const char *text)
{
    static const char units[] = "KMGT";
    char *end;
    double size = g_ascii_strtod(text, &end);
    if (end > text + strspn(text, "0123456789."))
        return 0;
    const char *unit = *end ? strchr(units, g_ascii_toupper(*end)) : NULL;
    if (unit) {
        size *= (double)((uint64_t)1 << 10 * (unit - units + 1));
        end += 1 + (end[1] == 'i');
    }
    return end[g_ascii_toupper(*end) == 'B'] ? 0 : (uint64_t)MIN(size, 0x1p63);
}

static bool set_cache(tfdsname_options *options, const arguments *args)
{
    const char *text = value_of(args, OPT_CACHE_LIMIT);
    uint64_t limit = text ? size_from(text) : 0;
    if (text && !limit)
        return fail_usage(NULL, "--cache-limit takes a size above 0, such as 500M or 2T, not '%s'",
                          text);
    if (text && !given(args, OPT_CACHE) && !g_getenv("TFDSNAME_CACHE"))
        return fail_usage(NULL, "--cache-limit needs --cache or TFDSNAME_CACHE");
    tfdsname_options_set_cache(options, value_of(args, OPT_CACHE), limit);
    return true;
}

static tfdsname_rclone *rclone;

void stop_rclone(void)
{
    g_clear_pointer(&rclone, tfdsname_rclone_free);
}

tfdsname_options *options_from(const arguments *args)
{
    g_autoptr(tfdsname_options) options = tfdsname_options_new();
    rclone = tfdsname_options_use_rclone(options, given(args, OPT_ANONYMOUS));
    for (guint i = 0; given(args, OPT_DATA_DIR) && i < args->values[OPT_DATA_DIR]->len; i++)
        tfdsname_options_add_data_dir(options, args->values[OPT_DATA_DIR]->pdata[i]);
    if (!set_sharing(options, args) || !set_cache(options, args) ||
        !add_conditions(options, args->values[OPT_WHERE]))
        return NULL;
    tfdsname_options_set_file_format(options, value_of(args, OPT_FILE_FORMAT));
    tfdsname_options_set_manifest(
        options, value_of(args, given(args, OPT_MANIFEST) ? OPT_MANIFEST : OPT_NEW_MANIFEST));
    tfdsname_options_set_config(options, value_of(args, OPT_CONFIG));
    uint64_t tokens = 0;
    if (!number_of(args, OPT_TOKENS, &tokens) ||
        (given(args, OPT_TOKENS) && !tokens && !fail_usage(NULL, "--tokens must be at least 1")))
        return NULL;
    tfdsname_options_set_tokens(options, tokens, value_of(args, OPT_DTYPE));
    if (given(args, OPT_HEADER))
        tfdsname_options_set_header(options, g_str_equal(value_of(args, OPT_HEADER), "yes"));
    if (given(args, OPT_QUOTES))
        tfdsname_options_set_quotes(options, g_str_equal(value_of(args, OPT_QUOTES), "yes"));
    uint64_t jobs = 0;
    if (!number_of(args, OPT_JOBS, &jobs) ||
        (given(args, OPT_JOBS) && !jobs && !fail_usage(NULL, "--jobs must be at least 1")) ||
        !add_index_splits(options, args->values[OPT_INDEX_SPLIT]))
        return NULL;
    tfdsname_options_set_jobs(options, (unsigned)MIN(jobs, G_MAXUINT));
    tfdsname_options_set_relative(options, given(args, OPT_RELATIVE));
    return add_pairs(options, args, OPT_NAMESPACE, tfdsname_options_set_namespace) &&
                   add_pairs(options, args, OPT_SPLIT_MAP, tfdsname_options_map_split) &&
                   add_pairs(options, args, OPT_SPLIT_PAIR, tfdsname_options_rename_split)
               ? g_steal_pointer(&options)
               : NULL;
}

tfdsname_dataset *dataset_from(const arguments *args, tfdsname_options *options, bool counted)
{
    if (options && counted)
        tfdsname_options_set_splits_to_count(
            options, given(args, OPT_SPLIT) ? value_of(args, OPT_SPLIT) : "all");
    tfdsname_error *error = NULL;
    tfdsname_dataset *dataset =
        options ? tfdsname_dataset_open(args->operands[0], options, &error) : NULL;
    report(error);
    if (dataset)
        report_all(tfdsname_dataset_warnings(dataset));
    return dataset;
}

static bool validate_settings(const GPtrArray *pairs)
{
    for (guint i = 0; pairs && i < pairs->len; i++) {
        const char *pair = pairs->pdata[i];
        size_t length = strcspn(pair, "=");
        if (!length || !pair[length])
            return fail_usage(NULL, "--set takes NAME=VALUE, not '%s'", pair);
        for (guint j = 0; j < i; j++) {
            if (strncmp(pair, pairs->pdata[j], length + 1) == 0 &&
                strcmp(pair, pairs->pdata[j]) != 0)
                return fail_usage(NULL, "--set gives %.*s two values", (int)length, pair);
        }
    }
    return true;
}

tfdsname_template *template_from(const arguments *args, const char *file_format)
{
    const char *values[] = {
        [TFDSNAME_FIELD_DATASET] = value_of(args, OPT_DATASET),
        [TFDSNAME_FIELD_SPLIT] = value_of(args, OPT_SPLIT_NAME),
        [TFDSNAME_FIELD_FILE_FORMAT] =
            given(args, OPT_SUFFIX) ? value_of(args, OPT_SUFFIX) : file_format,
        [TFDSNAME_FIELD_DIR] = value_of(args, OPT_DIR),
    };
    const GPtrArray *pairs = args->values[OPT_SET];
    uint64_t start = 0;
    if (!number_of(args, OPT_START, &start) || !validate_settings(pairs))
        return NULL;
    tfdsname_error *error = NULL;
    tfdsname_template *tmpl = tfdsname_template_parse(value_of(args, OPT_TEMPLATE), &error);
    for (unsigned i = 0; tmpl && i < G_N_ELEMENTS(values); i++) {
        g_autoptr(tfdsname_template) before = tmpl;
        tmpl = tfdsname_template_with(before, i, values[i], &error);
    }
    for (guint i = 0; tmpl && pairs && i < pairs->len; i++) {
        g_auto(GStrv) pair = g_strsplit(pairs->pdata[i], "=", 2);
        g_autoptr(tfdsname_template) before = tmpl;
        tmpl = tfdsname_template_with_variable(before, pair[0], pair[1], &error);
    }
    if (tmpl && start) {
        g_autoptr(tfdsname_template) before = tmpl;
        tmpl = tfdsname_template_with_start(before, start, &error);
    }
    report(error);
    return tmpl;
}

tfdsname_matcher *matcher_from(const tfdsname_template *tmpl)
{
    tfdsname_error *error = NULL;
    tfdsname_matcher *matcher = tmpl ? tfdsname_matcher_new(tmpl, &error) : NULL;
    report(error);
    return matcher;
}
