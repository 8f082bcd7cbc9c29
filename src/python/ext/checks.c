/* Shard sets, checks and the index. */
#include "bridge.h"

FUNCTION(sets_new)
{
    return PyArg_ParseTuple(args, "") ? sets_capsule(tfdsname_sets_new(), &(tfdsname_error *){NULL})
                                      : NULL;
}

FUNCTION(sets_add)
{
    tfdsname_sets *sets;
    const char *path;
    Py_ssize_t length;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&y#", sets_from, &sets, &path, &length))
        return NULL;
    return tfdsname_sets_add(sets, path, (size_t)length, &error) ? Py_NewRef(Py_None)
                                                                 : raise_error(&error);
}

static PyObject *set_of(const tfdsname_sets *sets, size_t i, unsigned flags)
{
    PyObject *missing = PyList_New(0);
    uint64_t first;
    for (uint64_t from = 0, last; missing && tfdsname_sets_missing(sets, i, from, &first, &last);
         from = last + 1)
        append(&missing, Py_BuildValue("(NN)", from_count(first), from_count(last)));
    if (!missing)
        return NULL;
    char *pattern = tfdsname_sets_pattern(sets, i, flags);
    PyObject *set =
        Py_BuildValue("(NNNN)", from_path(pattern), from_count(tfdsname_sets_present(sets, i)),
                      from_count(tfdsname_sets_expected(sets, i)), missing);
    free(pattern);
    return set;
}

FUNCTION(sets_finish)
{
    tfdsname_sets *sets;
    int braces;
    if (!PyArg_ParseTuple(args, "O&p", sets_from, &sets, &braces))
        return NULL;
    PyObject *all = PyList_New(0);
    for (size_t i = 0; all && i < tfdsname_sets_finish(sets); i++)
        append(&all, set_of(sets, i, braces ? TFDSNAME_SETS_BRACES : 0));
    return all;
}

/* Runs signal handlers, so that Ctrl-C stops the check, and then the caller's function. */
static bool tell_python(void *callback, uint64_t done, uint64_t total)
{
    PyGILState_STATE state = PyGILState_Ensure();
    if (!PyErr_Occurred() && PyErr_CheckSignals() == 0 && callback != Py_None) {
        PyObject *result =
            PyObject_CallFunction(callback, "NN", from_count(done), from_count(total));
        Py_XDECREF(result);
    }
    bool going = !PyErr_Occurred();
    PyGILState_Release(state);
    return going;
}

static PyObject *tally_of(const tfdsname_report *report, tfdsname_tally tally)
{
    return from_count(tfdsname_report_tally(report, tally));
}

static bool has_warning(const tfdsname_report *report)
{
    const tfdsname_error *warning = tfdsname_report_warnings(report);
    while (warning && tfdsname_error_is_notice(warning))
        warning = tfdsname_error_next(warning);
    return warning || tfdsname_report_count(report);
}

FUNCTION(report_describe)
{
    tfdsname_report *report;
    int strict;
    if (!PyArg_ParseTuple(args, "O&p", report_from, &report, &strict))
        return NULL;
    PyObject *findings = PyList_New(0);
    for (size_t i = 0; findings && i < tfdsname_report_count(report); i++)
        append(&findings,
               Py_BuildValue(
                   "(ssNs)",
                   tfdsname_report_severity(report, i) == TFDSNAME_SEVERITY_ERROR ? "error"
                                                                                  : "warning",
                   tfdsname_report_kind(report, i), from_path(tfdsname_report_path(report, i)),
                   tfdsname_report_message_for(report, i, TFDSNAME_FOR_PYTHON)));
    if (!findings)
        return NULL;
    bool passed = tfdsname_report_passed(report) && !(strict && has_warning(report));
    return Py_BuildValue(
        "(NN(NNNNNNN)NN)", PyBool_FromLong(passed), findings,
        tally_of(report, TFDSNAME_TALLY_FILES), tally_of(report, TFDSNAME_TALLY_RECORDS),
        tally_of(report, TFDSNAME_TALLY_BY_NAME), tally_of(report, TFDSNAME_TALLY_BY_STRUCTURE),
        tally_of(report, TFDSNAME_TALLY_BY_CHECKSUM), tally_of(report, TFDSNAME_TALLY_BYTES_READ),
        tally_of(report, TFDSNAME_TALLY_BYTES_UNREAD), from_path(tfdsname_report_written(report)),
        notes_of(tfdsname_report_warnings(report)));
}

FUNCTION(report_refetch)
{
    tfdsname_report *report;
    tfdsname_error *error = NULL;
    return PyArg_ParseTuple(args, "O&", report_from, &report)
               ? paths_capsule(tfdsname_report_refetch(report, &error), &error)
               : NULL;
}

/* A converter for "O&", from the tuple (options, deep, level, jobs, progress), which must
 * outlive them. A `deep` of None leaves that option unset. */
static int reading_from(PyObject *tuple, void *result)
{
    tfdsname_options *options;
    PyObject *deep;
    int level;
    uint64_t jobs;
    PyObject *progress;
    if (!PyArg_ParseTuple(tuple, "O&OiO&O", options_from, &options, &deep, &level, count_from,
                          &jobs, &progress))
        return 0;
    if (deep != Py_None)
        tfdsname_options_set_deep(options, deep == Py_True);
    tfdsname_options_set_required_level(options, level);
    tfdsname_options_set_jobs(options, jobs == TFDSNAME_UNKNOWN ? 0
                                       : jobs < UINT_MAX        ? (unsigned)jobs
                                                                : UINT_MAX);
    tfdsname_options_set_progress(options, tell_python, progress);
    *(tfdsname_options **)result = options;
    return 1;
}

/* The targets are a tuple of bytes; an empty one stands for the data dirs. */
FUNCTION(check)
{
    PyObject *targets;
    const char *expression;
    tfdsname_options *options;
    if (!PyArg_ParseTuple(args, "O!zO&", &PyTuple_Type, &targets, &expression, reading_from,
                          &options))
        return NULL;
    Py_ssize_t count = PyTuple_Size(targets);
    const char **texts = (const char **)PyMem_Malloc((size_t)count * sizeof *texts);
    if (!texts)
        return PyErr_NoMemory();
    Py_ssize_t taken = 0;
    while (taken < count && PyArg_Parse(PyTuple_GetItem(targets, taken), "y", &texts[taken]))
        taken++;
    tfdsname_error *error = NULL;
    tfdsname_report *report = NULL;
    if (taken == count)
        WITHOUT_GIL(report = tfdsname_check(texts, (size_t)count, expression, options, &error));
    PyMem_Free((void *)texts);
    return report_capsule(report, &error);
}

FUNCTION(check_dataset)
{
    tfdsname_dataset *dataset;
    const char *expression;
    tfdsname_options *options;
    tfdsname_report *report;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&zO&", dataset_from, &dataset, &expression, reading_from,
                          &options))
        return NULL;
    WITHOUT_GIL(report = tfdsname_check_dataset(dataset, expression, options, &error));
    return report_capsule(report, &error);
}

FUNCTION(check_plan)
{
    tfdsname_plan *plan;
    tfdsname_options *options;
    tfdsname_report *report;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", plan_from, &plan, reading_from, &options))
        return NULL;
    WITHOUT_GIL(report = tfdsname_check_plan(plan, options, &error));
    return report_capsule(report, &error);
}

FUNCTION(index_write)
{
    const char *dir;
    int force;
    int all;
    PyObject *offsets;
    int update;
    tfdsname_options *options;
    tfdsname_report *report;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "yppOpO&", &dir, &force, &all, &offsets, &update, reading_from,
                          &options))
        return NULL;
    unsigned flags = (force ? TFDSNAME_INDEX_FORCE : 0) | (all ? TFDSNAME_INDEX_ALL : 0) |
                     (offsets == Py_True ? TFDSNAME_INDEX_OFFSETS : 0) |
                     (offsets == Py_False ? TFDSNAME_INDEX_NO_OFFSETS : 0) |
                     (update ? TFDSNAME_INDEX_UPDATE : 0);
    WITHOUT_GIL(report = tfdsname_index_write(dir, flags, options, &error));
    return report_capsule(report, &error);
}

FUNCTION(check_sets)
{
    tfdsname_sets *sets;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&", sets_from, &sets))
        return NULL;
    tfdsname_sets_finish(sets);
    return report_capsule(tfdsname_check_sets(sets, &error), &error);
}

PyMethodDef check_functions[] = {
    ENTRY(sets_new),
    ENTRY(sets_add),
    ENTRY(sets_finish),
    ENTRY(check),
    ENTRY(check_dataset),
    ENTRY(check_plan),
    ENTRY(check_sets),
    ENTRY(index_write),
    ENTRY(report_describe),
    ENTRY(report_refetch),
    {0},
};
