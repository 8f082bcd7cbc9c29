#include "launcher.h"

#include <inttypes.h>

#include "io/report.h"

/* For one name, the first row with either variable set is the one that counts. */
static const struct {
    const char *name;
    const char *rank;
    const char *size;
    const char *hint;
} launchers[] = {
    {"torch", "RANK", "WORLD_SIZE",
     "torchrun sets RANK and WORLD_SIZE; elsewhere, give --worker I/N"},
    {"mpi", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "mpirun sets it, or else PMI_RANK and PMI_SIZE; elsewhere, give --worker I/N"},
    {"mpi", "PMI_RANK", "PMI_SIZE",
     "mpirun sets PMI_RANK and PMI_SIZE together; elsewhere, give --worker I/N"},
    {"slurm", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS",
     "only the tasks that srun starts have both; elsewhere, give --worker I/N"},
};

static bool read_number(const char *text, uint64_t *number)
{
    guint64 found;
    bool valid = text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, &found, NULL);
    *number = valid ? found : 0;
    return valid;
}

static bool read_variable(size_t row, const char *variable, uint64_t *number)
{
    const char *text = g_getenv(variable);
    if (read_number(text, number))
        return true;
    if (text)
        return fail_usage(NULL, "--worker %s needs a number in %s, not '%s'", launchers[row].name,
                          variable, text);
    return fail_usage(launchers[row].hint, "--worker %s needs %s, which is not set",
                      launchers[row].name, variable);
}

static size_t find_launcher(const char *name)
{
    size_t found = G_N_ELEMENTS(launchers);
    for (size_t row = 0; row < G_N_ELEMENTS(launchers); row++) {
        if (strcmp(name, launchers[row].name) != 0)
            continue;
        if (g_getenv(launchers[row].rank) || g_getenv(launchers[row].size))
            return row;
        found = MIN(found, row);
    }
    return found;
}

/* Multiplies `workers` by the count. */
static bool add_worker(tfdsname_options *options, const char *text, uint64_t *workers)
{
    uint64_t index = 0;
    uint64_t count = 0;
    size_t row = find_launcher(text);
    if (row < G_N_ELEMENTS(launchers)) {
        if (!read_variable(row, launchers[row].rank, &index) ||
            !read_variable(row, launchers[row].size, &count))
            return false;
    } else {
        g_auto(GStrv) parts = g_strsplit(text, "/", 2);
        if (!read_number(parts[0], &index) || !read_number(parts[1], &count))
            return fail_usage("the first of four workers is 0/4",
                              "--worker takes I/N, torch, mpi or slurm, not '%s'", text);
    }
    if (!g_uint64_checked_mul(workers, *workers, count))
        *workers = UINT64_MAX;
    tfdsname_error *error = NULL;
    return tfdsname_options_add_worker(options, index, count, &error) || report(error);
}

/* One launcher may start another, as in srun torchrun. The inner one knows all the processes. */
static void warn_of_more_workers(const char *used, uint64_t workers)
{
    for (size_t row = 0; row < G_N_ELEMENTS(launchers); row++) {
        uint64_t size;
        if (strcmp(used, launchers[row].name) == 0 || !g_getenv(launchers[row].rank) ||
            !read_number(g_getenv(launchers[row].size), &size) || size <= workers)
            continue;
        g_autofree char *hint = g_strdup_printf("use --worker %s", launchers[row].name);
        fail(TFDSNAME_WARNING_LAUNCHER, hint,
             "--worker %s makes %" PRIu64 " shares, but %s is %" PRIu64
             ", so several processes get the same one",
             used, workers, launchers[row].size, size);
        return;
    }
}

bool add_workers(tfdsname_options *options, const GPtrArray *texts)
{
    uint64_t workers = 1;
    const char *used = NULL;
    for (guint i = 0; texts && i < texts->len; i++) {
        const char *text = texts->pdata[i];
        bool is_nested = workers > 1;
        if (!add_worker(options, text, &workers))
            return false;
        if (find_launcher(text) == G_N_ELEMENTS(launchers))
            continue;
        used = text;
        if (is_nested)
            fail(
                TFDSNAME_WARNING_LAUNCHER,
                "give the rank within the outer share instead, as in --worker $LOCAL_RANK/$LOCAL_WORLD_SIZE",
                "%s is the rank among all processes, so under another --worker most of that share is read by nobody",
                text);
    }
    if (used)
        warn_of_more_workers(used, workers);
    return true;
}
