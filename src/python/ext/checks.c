/* Shard sets and checks. */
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
    if (PyErr_CheckSignals() == 0 && callback != Py_None) {
        PyObject *result =
            PyObject_CallFunction(callback, "NN", from_count(done), from_count(total));
        Py_XDECREF(result);
    }
    bool going = !PyErr_Occurred();
    PyGILState_Release(state);
    return going;
}

static PyObject *from_report(tfdsname_report *report, tfdsname_error **error)
{
    if (!report)
        return raise_error(error);
    PyObject *findings = PyList_New(0);
    for (size_t i = 0; findings && i < tfdsname_report_count(report); i++)
        append(&findings,
               Py_BuildValue(
                   "(ssNs)",
                   tfdsname_report_severity(report, i) == TFDSNAME_SEVERITY_ERROR ? "error"
                                                                                  : "warning",
                   tfdsname_report_kind(report, i), from_path(tfdsname_report_path(report, i)),
                   tfdsname_report_message(report, i)));
    PyObject *result =
        !findings
            ? NULL
            : Py_BuildValue("(NNNNN)", PyBool_FromLong(tfdsname_report_passed(report)), findings,
                            from_count(tfdsname_report_tally(report, TFDSNAME_TALLY_FILES)),
                            from_count(tfdsname_report_tally(report, TFDSNAME_TALLY_RECORDS)),
                            notes_of(tfdsname_report_warnings(report)));
    tfdsname_report_free(report);
    return result;
}

/* The target is bytes, a dataset, or None for the data dirs. */
FUNCTION(check)
{
    PyObject *target;
    const char *expression;
    tfdsname_options *options;
    int deep;
    unsigned jobs;
    PyObject *progress;
    tfdsname_dataset *dataset = NULL;
    const char *text = NULL;
    if (!PyArg_ParseTuple(args, "OzO&pIO", &target, &expression, options_from, &options, &deep,
                          &jobs, &progress) ||
        (target != Py_None && !(PyBytes_Check(target) ? PyArg_Parse(target, "y", &text)
                                                      : dataset_from(target, &dataset))))
        return NULL;
    tfdsname_options_set_deep(options, deep);
    tfdsname_options_set_jobs(options, jobs);
    tfdsname_options_set_progress(options, tell_python, progress);
    tfdsname_error *error = NULL;
    tfdsname_report *report;
    WITHOUT_GIL(report = dataset
                             ? tfdsname_check_dataset(dataset, expression, options, &error)
                             : tfdsname_check(&text, text != NULL, expression, options, &error));
    return from_report(report, &error);
}

FUNCTION(check_sets)
{
    tfdsname_sets *sets;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&", sets_from, &sets))
        return NULL;
    tfdsname_sets_finish(sets);
    return from_report(tfdsname_check_sets(sets, &error), &error);
}

PyMethodDef check_functions[] = {ENTRY(sets_new), ENTRY(sets_add),   ENTRY(sets_finish),
                                 ENTRY(check),    ENTRY(check_sets), {0}};
