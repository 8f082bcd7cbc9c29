/* Options, and the launchers that give a worker's place. */
#include "bridge.h"

/* An exception from a handler, such as KeyboardInterrupt, stays set for the caller to raise. */
static bool run_signal_handlers(void *Py_UNUSED(data), uint64_t Py_UNUSED(done),
                                uint64_t Py_UNUSED(total))
{
    PyGILState_STATE state = PyGILState_Ensure();
    bool goes_on = !PyErr_Occurred() && PyErr_CheckSignals() == 0;
    PyGILState_Release(state);
    return goes_on;
}

tfdsname_reader *interruptible(tfdsname_reader *reader)
{
    if (reader)
        tfdsname_reader_set_progress(reader, run_signal_handlers, NULL);
    return reader;
}

FUNCTION(options_new)
{
    const char *file_format;
    int relative;
    int unit;
    int drop_remainder;
    if (!PyArg_ParseTuple(args, "zpip", &file_format, &relative, &unit, &drop_remainder))
        return NULL;
    tfdsname_options *options = tfdsname_options_new();
    tfdsname_options_set_file_format(options, file_format);
    tfdsname_options_set_relative(options, relative);
    tfdsname_options_set_unit(options, unit);
    tfdsname_options_set_drop_remainder(options, drop_remainder);
    tfdsname_options_set_progress(options, run_signal_handlers, NULL);
    return options_capsule(options, &(tfdsname_error *){NULL});
}

static PyObject *give_path(PyObject *args, void (*set)(tfdsname_options *, const char *))
{
    tfdsname_options *options;
    const char *path;
    if (!PyArg_ParseTuple(args, "O&y", options_from, &options, &path))
        return NULL;
    set(options, path);
    return Py_NewRef(Py_None);
}

FUNCTION(options_add_data_dir)
{
    return give_path(args, tfdsname_options_add_data_dir);
}

FUNCTION(options_set_namespace)
{
    tfdsname_options *options;
    const char *name;
    const char *place;
    if (!PyArg_ParseTuple(args, "O&sy", options_from, &options, &name, &place))
        return NULL;
    tfdsname_options_set_namespace(options, name, place);
    return Py_NewRef(Py_None);
}

FUNCTION(options_set_manifest)
{
    return give_path(args, tfdsname_options_set_manifest);
}

FUNCTION(options_set_view)
{
    tfdsname_options *options;
    const char *config;
    uint64_t tokens;
    const char *dtype;
    if (!PyArg_ParseTuple(args, "O&zO&z", options_from, &options, &config, count_from, &tokens,
                          &dtype))
        return NULL;
    tfdsname_options_set_config(options, config);
    tfdsname_options_set_tokens(options, tokens, dtype);
    return Py_NewRef(Py_None);
}

/* None leaves the choice to the files. */
FUNCTION(options_set_csv)
{
    tfdsname_options *options;
    PyObject *header;
    PyObject *quotes;
    if (!PyArg_ParseTuple(args, "O&OO", options_from, &options, &header, &quotes))
        return NULL;
    if (header != Py_None)
        tfdsname_options_set_header(options, header == Py_True);
    if (quotes != Py_None)
        tfdsname_options_set_quotes(options, quotes == Py_True);
    return Py_NewRef(Py_None);
}

FUNCTION(options_add_where)
{
    tfdsname_options *options;
    const char *condition;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&y", options_from, &options, &condition))
        return NULL;
    return none_or_raise(tfdsname_options_add_where(options, condition, &error), &error);
}

FUNCTION(options_map_split)
{
    tfdsname_options *options;
    const char *from;
    const char *to;
    if (!PyArg_ParseTuple(args, "O&ss", options_from, &options, &from, &to))
        return NULL;
    tfdsname_options_map_split(options, from, to);
    return Py_NewRef(Py_None);
}

FUNCTION(options_add_index_split)
{
    tfdsname_options *options;
    const char *name;
    const char *pattern;
    if (!PyArg_ParseTuple(args, "O&sy", options_from, &options, &name, &pattern))
        return NULL;
    tfdsname_options_add_index_split(options, name, pattern);
    return Py_NewRef(Py_None);
}

FUNCTION(options_add_index_files)
{
    tfdsname_options *options;
    const char *name;
    PyObject *tuple;
    if (!PyArg_ParseTuple(args, "O&sO!", options_from, &options, &name, &PyTuple_Type, &tuple))
        return NULL;
    const char **paths = texts_from(tuple);
    if (!paths)
        return NULL;
    tfdsname_options_add_index_files(options, name, paths, (size_t)PyTuple_Size(tuple));
    PyMem_Free(paths);
    return Py_NewRef(Py_None);
}

static PyObject *give_place(PyObject *args,
                            bool (*set)(tfdsname_options *, uint64_t, uint64_t, tfdsname_error **))
{
    tfdsname_options *options;
    uint64_t index;
    uint64_t count;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&O&O&", options_from, &options, count_from, &index, count_from,
                          &count))
        return NULL;
    return none_or_raise(set(options, index, count, &error), &error);
}

FUNCTION(options_add_worker)
{
    return give_place(args, tfdsname_options_add_worker);
}

FUNCTION(options_set_node)
{
    return give_place(args, tfdsname_options_set_node);
}

/* The caller has held both numbers to 64 bits. */
FUNCTION(options_set_shuffle)
{
    tfdsname_options *options;
    unsigned long long seed;
    unsigned long long epoch;
    if (!PyArg_ParseTuple(args, "O&KK", options_from, &options, &seed, &epoch))
        return NULL;
    tfdsname_options_set_shuffle(options, seed, epoch);
    return Py_NewRef(Py_None);
}

FUNCTION(options_set_reading)
{
    tfdsname_options *options;
    unsigned long long memory;
    int jobs;
    if (!PyArg_ParseTuple(args, "O&Ki", options_from, &options, &memory, &jobs))
        return NULL;
    tfdsname_options_set_memory(options, memory);
    tfdsname_options_set_jobs(options, (unsigned)jobs);
    return Py_NewRef(Py_None);
}

FUNCTION(options_set_cache)
{
    tfdsname_options *options;
    PyObject *dir;
    uint64_t limit;
    const char *path = NULL;
    if (!PyArg_ParseTuple(args, "O&OO&", options_from, &options, &dir, count_from, &limit) ||
        (dir != Py_None && !PyArg_Parse(dir, "y", &path)))
        return NULL;
    tfdsname_options_set_cache(options, path, limit);
    return Py_NewRef(Py_None);
}

FUNCTION(options_set_batch)
{
    tfdsname_options *options;
    uint64_t size;
    int pad;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&O&p", options_from, &options, count_from, &size, &pad))
        return NULL;
    return none_or_raise(tfdsname_options_set_batch(options, size, pad, &error), &error);
}

FUNCTION(options_add_resume)
{
    tfdsname_options *options;
    uint64_t workers;
    PyObject *counts;
    if (!PyArg_ParseTuple(args, "O&O&O!", options_from, &options, count_from, &workers,
                          &PyTuple_Type, &counts))
        return NULL;
    Py_ssize_t count = PyTuple_Size(counts);
    uint64_t *done = PyMem_Malloc((size_t)count * sizeof *done);
    if (!done)
        return PyErr_NoMemory();
    Py_ssize_t taken = 0;
    while (taken < count && count_from(PyTuple_GetItem(counts, taken), &done[taken]))
        taken++;
    tfdsname_error *error = NULL;
    bool is_added =
        taken == count && tfdsname_options_add_resume(options, workers, done, count, &error);
    PyMem_Free(done);
    return none_or_raise(is_added, &error);
}

FUNCTION(launcher_rank)
{
    const char *launcher;
    int rank;
    uint64_t index;
    uint64_t count;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "si", &launcher, &rank))
        return NULL;
    return tfdsname_launcher_rank(launcher, rank, &index, &count, &error)
               ? Py_BuildValue("(KK)", (unsigned long long)index, (unsigned long long)count)
               : raise_error(&error);
}

FUNCTION(launcher_warnings)
{
    const char *launcher;
    tfdsname_options *options;
    Py_ssize_t level;
    if (!PyArg_ParseTuple(args, "sO&n", &launcher, options_from, &options, &level))
        return NULL;
    tfdsname_error *warnings = tfdsname_launcher_review(launcher, options, (size_t)level);
    PyObject *notes = notes_of(warnings);
    tfdsname_error_free(warnings);
    return notes;
}

PyMethodDef option_functions[] = {
    ENTRY(options_new),
    ENTRY(options_add_data_dir),
    ENTRY(options_set_namespace),
    ENTRY(options_set_manifest),
    ENTRY(options_set_view),
    ENTRY(options_add_where),
    ENTRY(options_map_split),
    ENTRY(options_add_index_split),
    ENTRY(options_add_worker),
    ENTRY(options_set_node),
    ENTRY(options_set_shuffle),
    ENTRY(options_set_batch),
    ENTRY(options_add_resume),
    ENTRY(launcher_rank),
    ENTRY(launcher_warnings),
    ENTRY(options_set_reading),
    ENTRY(options_add_index_files),
    ENTRY(options_set_csv),
    ENTRY(options_set_cache),
    {0},
};
