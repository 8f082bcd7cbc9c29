/* Ranges of a shard's stored bytes. A file borrows the storage of its options, so the caller must
 * keep those. */
#include "bridge.h"

FUNCTION(file_open)
{
    tfdsname_dataset *dataset;
    Py_ssize_t split;
    uint64_t index;
    tfdsname_options *options;
    if (!PyArg_ParseTuple(args, "O&nO&O&", dataset_from, &dataset, &split, count_from, &index,
                          options_from, &options))
        return NULL;
    tfdsname_error *error = NULL;
    tfdsname_file *file;
    WITHOUT_GIL(file = tfdsname_file_open(dataset, (size_t)split, index, options, &error));
    return file_capsule(file, &error);
}

FUNCTION(file_open_another)
{
    tfdsname_file *file;
    tfdsname_dataset *dataset;
    Py_ssize_t split;
    uint64_t index;
    if (!PyArg_ParseTuple(args, "O&O&nO&", file_from, &file, dataset_from, &dataset, &split,
                          count_from, &index))
        return NULL;
    tfdsname_error *error = NULL;
    WITHOUT_GIL(file = tfdsname_file_open_another(file, dataset, (size_t)split, index, &error));
    return file_capsule(file, &error);
}

FUNCTION(file_size)
{
    tfdsname_file *file;
    return PyArg_ParseTuple(args, "O&", file_from, &file) ? from_count(tfdsname_file_size(file))
                                                          : NULL;
}

FUNCTION(file_keep_open)
{
    tfdsname_file *file;
    int keep;
    if (!PyArg_ParseTuple(args, "O&p", file_from, &file, &keep))
        return NULL;
    tfdsname_error *error = NULL;
    bool is_done;
    WITHOUT_GIL(is_done = tfdsname_file_keep_open(file, keep, &error));
    return none_or_raise(is_done, &error);
}

FUNCTION(file_read)
{
    tfdsname_file *file;
    uint64_t start;
    uint64_t count;
    if (!PyArg_ParseTuple(args, "O&O&O&", file_from, &file, count_from, &start, count_from, &count))
        return NULL;
    uint64_t left = start < tfdsname_file_size(file) ? tfdsname_file_size(file) - start : 0;
    count = count < left ? count : left;
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)count);
    if (!bytes)
        return NULL;
    char *buffer = PyBytes_AsString(bytes);
    tfdsname_error *error = NULL;
    int64_t got;
    WITHOUT_GIL(got = tfdsname_file_read(file, start, buffer, (size_t)count, &error));
    if (got >= 0 && !PyErr_Occurred())
        return bytes;
    Py_DECREF(bytes);
    return raise_error(&error);
}

PyMethodDef file_functions[] = {ENTRY(file_open),      ENTRY(file_open_another), ENTRY(file_size),
                                ENTRY(file_keep_open), ENTRY(file_read),         {0}};
