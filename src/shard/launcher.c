/* Who this process is, by a launcher's variables. A guess would train on the wrong data. */
#include "base/error.h"
#include "base/number.h"
#include "base/options.h"

/* Its tasks are separate jobs, each of which may start a launcher of the table. */
#define ARRAY "slurm-array"

typedef struct {
    const char *name;
    const char *variables[TFDSNAME_NODE_IN_JOB + 1][2]; /* index and count, by tfdsname_rank */
    const char *hint;
} launcher_row;

/* For one name, the first row with either variable set is the one that counts. */
static const launcher_row launchers[] = {
    {"torch",
     {{"RANK", "WORLD_SIZE"},
      {"LOCAL_RANK", "LOCAL_WORLD_SIZE"},
      {"GROUP_RANK", "GROUP_WORLD_SIZE"}},
     "torchrun sets RANK and WORLD_SIZE"},
    {"mpi",
     {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
      {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"}},
     "mpirun sets it, or else PMI_RANK and PMI_SIZE"},
    {"mpi",
     {{"PMI_RANK", "PMI_SIZE"}, {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"}},
     "mpirun sets PMI_RANK and PMI_SIZE together"},
    {"slurm",
     {{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
      {"SLURM_LOCALID", "SLURM_GTIDS"},
      {"SLURM_NODEID", "SLURM_STEP_NUM_NODES"}},
     "only the tasks that srun starts have both"},
};

static const launcher_row *find_launcher(const char *name, tfdsname_rank rank)
{
    const launcher_row *found = NULL;
    for (const launcher_row *row = launchers; row < launchers + G_N_ELEMENTS(launchers); row++) {
        const char *const *variables = row->variables[rank];
        if (!tn_equal(name, row->name))
            continue;
        if (*variables && (g_getenv(variables[0]) || g_getenv(variables[1])))
            return row;
        found = found ? found : row;
    }
    return found;
}

static bool read_number(const char *text, uint64_t *number)
{
    guint64 found = 0;
    bool is_valid = g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, &found, NULL);
    *number = found;
    return is_valid;
}

static bool count_numbers(const char *text, uint64_t *count)
{
    g_auto(GStrv) entries = g_strsplit(text, ",", -1);
    uint64_t number;
    for (*count = 0; entries[*count]; ++*count) {
        if (!read_number(entries[*count], &number))
            return false;
    }
    return *count > 0;
}

static bool read_variable(const char *variable, uint64_t *number)
{
    const char *text = variable ? g_getenv(variable) : NULL;
    if (!text)
        return false;
    /* Slurm lists the node's tasks, and has no variable for their number. */
    return (tn_equal(variable, "SLURM_GTIDS") ? count_numbers : read_number)(text, number);
}

static bool require_variable(const char *option, const char *launcher, const char *variable,
                             const char *hint, uint64_t *number, tfdsname_error **error)
{
    if (read_variable(variable, number))
        return true;
    if (g_getenv(variable))
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "--%s %s needs a number in %s, not '%s'",
                       option, launcher, variable, g_getenv(variable));
    tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "--%s %s needs %s, which is not set", option, launcher,
            variable);
    return tn_hint(error, "%s; elsewhere, give --%s I/N", hint, option);
}

/* A task's place in its array follows from its number only if the numbers are evenly spaced. */
static bool read_array(uint64_t *index, uint64_t *count, tfdsname_error **error)
{
    enum { ID, COUNT, LEAST, MOST, STEP };
    static const char *const variables[] = {"SLURM_ARRAY_TASK_ID", "SLURM_ARRAY_TASK_COUNT",
                                            "SLURM_ARRAY_TASK_MIN", "SLURM_ARRAY_TASK_MAX",
                                            "SLURM_ARRAY_TASK_STEP"};
    uint64_t n[] = {[STEP] = 1};
    for (size_t i = 0; i < G_N_ELEMENTS(n); i++) {
        if ((i != STEP || g_getenv(variables[i])) &&
            !require_variable("worker", ARRAY, variables[i],
                              "only the tasks of a job array have it", &n[i], error))
            return false;
    }
    if (!n[STEP] || !n[COUNT] || n[ID] < n[LEAST] || n[ID] > n[MOST] ||
        (n[ID] - n[LEAST]) % n[STEP] || (n[MOST] - n[LEAST]) / n[STEP] != n[COUNT] - 1) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                "{worker " ARRAY "} needs evenly spaced tasks, but this is task %" PRIu64
                " of %" PRIu64 " from %" PRIu64 " to %" PRIu64 " in steps of %" PRIu64,
                n[ID], n[COUNT], n[LEAST], n[MOST], n[STEP]);
        return tn_hint(error, "to run some tasks again, give {worker I/N} with the size of the "
                              "whole array");
    }
    *index = (n[ID] - n[LEAST]) / n[STEP];
    *count = n[COUNT];
    return true;
}

bool tfdsname_launcher_rank(const char *launcher, tfdsname_rank rank, uint64_t *index,
                            uint64_t *count, tfdsname_error **error)
{
    if (tn_equal(launcher, ARRAY) && rank == TFDSNAME_RANK_IN_JOB)
        return read_array(index, count, error);
    if (tn_equal(launcher, ARRAY)) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT, ARRAY " says nothing about nodes");
        return tn_hint(error, "give {worker " ARRAY "} without {node}");
    }
    const launcher_row *row =
        (unsigned)rank <= TFDSNAME_NODE_IN_JOB ? find_launcher(launcher, rank) : NULL;
    const char *option = rank == TFDSNAME_NODE_IN_JOB ? "node" : "worker";
    if (!row)
        return tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
                       "there is no launcher '%s'; the choices are torch, mpi, slurm and " ARRAY,
                       launcher);
    if (!*row->variables[rank]) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "%s does not tell a process which node it is on",
                launcher);
        return tn_hint(error, "give {node I/N}");
    }
    const char *hint = rank == TFDSNAME_RANK_IN_JOB
                           ? row->hint
                           : "the launcher sets it for the processes that it starts";
    if (!require_variable(option, launcher, row->variables[rank][0], hint, index, error) ||
        !require_variable(option, launcher, row->variables[rank][1], hint, count, error))
        return false;
    if (*index < *count)
        return true;
    tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "there is no %s %" PRIu64 " of %" PRIu64, option,
            *index, *count);
    return tn_hint(error, "--%s %s took these from %s and %s; %ss count from 0", option, launcher,
                   row->variables[rank][0], row->variables[rank][1], option);
}

/* The rank within a node repeats on each node, so only the node's share tells those apart. A
 * launcher that knows of one node may have been started once on each. */
static bool review_nodes(const char *launcher, uint64_t nodes, tfdsname_error **error)
{
    const launcher_row *row = find_launcher(launcher, TFDSNAME_NODE_IN_JOB);
    const char *variable = row ? row->variables[TFDSNAME_NODE_IN_JOB][1] : NULL;
    uint64_t started;
    if (!nodes || !read_variable(variable, &started) || started <= 1 || started == nodes)
        return true;
    tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
            "{node} makes %" PRIu64 " share%s, but %s is %" PRIu64 ", so %s", nodes,
            tn_plural(nodes), variable, started,
            started > nodes ? "several nodes get the same one" : "some are read by nobody");
    return tn_hint(error, "use {node %s}, or {worker I/N} in place of the launcher's name",
                   launcher);
}

static bool starts_with_array(const tfdsname_options *options)
{
    uint64_t index = 0;
    uint64_t count = 0;
    return options->worker_count && !options->node.count && read_array(&index, &count, NULL) &&
           options->workers[0].index == index && options->workers[0].count == count;
}

/* The shares that the first levels make within one job. */
static uint64_t shares_of(const tfdsname_options *options, size_t levels)
{
    uint64_t shares = 1;
    for (size_t i = starts_with_array(options); i < MIN(levels, options->worker_count); i++)
        shares = tn_multiply(shares, options->workers[i].count);
    return shares;
}

/* Each rank exists once, so it reads its part of only one of the outer shares. */
static bool review_nesting(const char *launcher, const tfdsname_options *options, size_t level,
                           tfdsname_error **error)
{
    if (level >= options->worker_count || options->workers[level].count == 1)
        return true;
    if (level && tn_equal(launcher, ARRAY)) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                ARRAY " divides the work among whole jobs, so it can't follow another {worker}");
        return tn_hint(error, "put it first");
    }
    if (shares_of(options, level) == 1)
        return true;
    tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
            "%s is the rank among all processes%s, so under another {worker} most of that share "
            "is read by nobody",
            launcher, options->node.count ? " of the node" : "");
    return options->node.count
               ? tn_hint(error, "put the launcher first, or give {worker I/N} in its place")
               : tn_hint(error, "give the outer share as {node}, which makes it the rank within "
                                "the node, or {worker I/N} in place of the launcher's name");
}

/* One launcher may start another, as in srun torchrun. The inner one knows all the processes. */
static bool review_others(const char *launcher, const tfdsname_options *options,
                          tfdsname_error **error)
{
    uint64_t shares = tn_multiply(shares_of(options, SIZE_MAX), MAX(options->node.count, 1));
    for (const launcher_row *row = launchers; row < launchers + G_N_ELEMENTS(launchers); row++) {
        const char *const *variables = row->variables[TFDSNAME_RANK_IN_JOB];
        uint64_t size;
        bool is_another = !tn_equal(launcher, row->name) && g_getenv(variables[0]);
        if (!is_another || !read_variable(variables[1], &size) || size <= shares)
            continue;
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                "{worker %s} makes %" PRIu64 " share%s%s, but %s is %" PRIu64
                ", so several processes get the same one",
                launcher, shares, tn_plural(shares),
                starts_with_array(options) ? " in each task" : "", variables[1], size);
        if (tn_equal(launcher, ARRAY))
            return tn_hint(error, "follow it with {worker %s}", row->name);
        return tn_hint(error, "use {worker %s}, or {worker I/N}", row->name);
    }
    return true;
}

tfdsname_error *tfdsname_launcher_review(const char *launcher, const tfdsname_options *options,
                                         size_t level)
{
    options = tn_options(options);
    tfdsname_error *error = NULL;
    if (review_nesting(launcher, options, level, &error) &&
        review_nodes(launcher, options->node.count, &error))
        review_others(launcher, options, &error);
    return error;
}
