#include "sharing.h"

static bool read_number(const char *text, uint64_t *number)
{
    guint64 found = 0;
    bool is_valid = text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, &found, NULL);
    *number = found;
    return is_valid;
}

/* Leaves `number` as it is if the option was not given. */
static bool read_option(const arguments *args, option_id id, uint64_t *number)
{
    return !given(args, id) || read_number(value_of(args, id), number) ||
           fail_usage(NULL, "--%s takes a number from 0 to 2^64 - 1, not '%s'",
                      option_specs[id].name, value_of(args, id));
}

/* `text` is I/N or a launcher's name. */
static bool add_place(tfdsname_options *options, const char *text, tfdsname_rank rank)
{
    bool is_node = rank == TFDSNAME_NODE_IN_JOB;
    uint64_t index = 0;
    uint64_t count = 0;
    tfdsname_error *error = NULL;
    if (!tfdsname_launcher_rank(text, rank, &index, &count, &error)) {
        if (tfdsname_error_code(error) != TFDSNAME_ERROR_NOT_FOUND)
            return report(error);
        g_clear_pointer(&error, tfdsname_error_free);
        g_auto(GStrv) parts = g_strsplit(text, "/", 2);
        if (!read_number(parts[0], &index) || !read_number(parts[1], &count))
            return is_node ? fail_usage("the first of four nodes is 0/4",
                                        "--node takes I/N, torch or slurm, not '%s'", text)
                           : fail_usage(
                                 "the first of four workers is 0/4",
                                 "--worker takes I/N, torch, mpi, slurm or slurm-array, not '%s'",
                                 text);
    }
    return (is_node ? tfdsname_options_set_node : tfdsname_options_add_worker)(options, index,
                                                                               count, &error) ||
           report(error);
}

static bool add_workers(tfdsname_options *options, const GPtrArray *texts, tfdsname_rank rank)
{
    for (guint i = 0; texts && i < texts->len; i++) {
        if (!add_place(options, texts->pdata[i], rank))
            return false;
    }
    for (guint i = 0; texts && i < texts->len; i++) {
        const char *text = texts->pdata[i];
        tfdsname_error *error =
            strchr(text, '/') ? NULL : tfdsname_launcher_review(text, options, i);
        if (error)
            return report(error);
    }
    return true;
}

static bool add_resume(tfdsname_options *options, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 2);
    uint64_t workers;
    bool is_valid = read_number(parts[0], &workers) && parts[1] && *parts[1];
    g_auto(GStrv) counts = g_strsplit(is_valid ? parts[1] : "", ",", -1);
    guint count = g_strv_length(counts);
    g_autofree uint64_t *done = g_new(uint64_t, count);
    for (guint i = 0; is_valid && i < count; i++)
        is_valid = read_number(counts[i], &done[i]);
    if (!is_valid)
        return fail_usage("8 workers that had each finished 1000 examples are 8:1000",
                          "--resume takes N:K[,K...], not '%s'", text);
    tfdsname_error *error = NULL;
    return tfdsname_options_add_resume(options, workers, done, count, &error) || report(error);
}

static bool set_epoch(tfdsname_options *options, const arguments *args)
{
    uint64_t seed = 0;
    uint64_t epoch = 0;
    uint64_t batch = 1;
    if (!read_option(args, OPT_SHUFFLE, &seed) || !read_option(args, OPT_EPOCH, &epoch) ||
        !read_option(args, OPT_BATCH, &batch))
        return false;
    if (given(args, OPT_EPOCH) && !given(args, OPT_SHUFFLE))
        return fail_usage("all epochs have one order without a seed", "--epoch needs --shuffle");
    if (!batch)
        return fail_usage(NULL, "--batch must be at least 1");
    if (given(args, OPT_SHUFFLE))
        tfdsname_options_set_shuffle(options, seed, epoch);
    if (given(args, OPT_BATCH) || given(args, OPT_PAD))
        tfdsname_options_set_batch(options, batch, given(args, OPT_PAD), NULL);
    for (guint i = 0; given(args, OPT_RESUME) && i < args->values[OPT_RESUME]->len; i++) {
        if (!add_resume(options, args->values[OPT_RESUME]->pdata[i]))
            return false;
    }
    return true;
}

bool set_sharing(tfdsname_options *options, const arguments *args)
{
    tfdsname_options_set_unit(options, choice_of(args, OPT_BY) + 1);
    tfdsname_options_set_drop_remainder(options, given(args, OPT_DROP_REMAINDER));
    const char *node = value_of(args, given(args, OPT_NODE) ? OPT_NODE : OPT_MIX_NODE);
    return (!node || add_place(options, node, TFDSNAME_NODE_IN_JOB)) &&
           add_workers(options, args->values[OPT_WORKER],
                       node ? TFDSNAME_RANK_IN_NODE : TFDSNAME_RANK_IN_JOB) &&
           set_epoch(options, args);
}
