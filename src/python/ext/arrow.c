/* The batches and rows of Arrow files. A file's content is given as a file, or as bytes. */
#include "bridge.h"

#include <string.h>

DEFINE_CAPSULE(arrow)

typedef struct {
    tfdsname_file *file; /* or NULL */
    char *bytes;
    uint64_t size;
} content;

typedef struct {
    tfdsname_arrow *arrow;
    content content;
    uint64_t first, count;
} run;

static int content_from(PyObject *object, void *result)
{
    content *it = result;
    *it = (content){0};
    if (PyBytes_Check(object)) {
        it->bytes = PyBytes_AsString(object);
        it->size = (uint64_t)PyBytes_Size(object);
    } else if (file_from(object, &it->file)) {
        it->size = tfdsname_file_size(it->file);
    }
    return it->bytes || it->file;
}

static int64_t read_content(void *data, uint64_t offset, void *buffer, size_t size,
                            tfdsname_error **error)
{
    const content *it = data;
    if (it->file)
        return tfdsname_file_read(it->file, offset, buffer, size, error);
    if (offset >= it->size)
        return 0;
    size = size < it->size - offset ? size : (size_t)(it->size - offset);
    memcpy(buffer, it->bytes + offset, size);
    return (int64_t)size;
}

FUNCTION(arrow_new)
{
    content it;
    if (!PyArg_ParseTuple(args, "O&", content_from, &it))
        return NULL;
    tfdsname_error *error = NULL;
    tfdsname_arrow *arrow;
    WITHOUT_GIL(arrow = tfdsname_arrow_new(read_content, &it, it.size, &error));
    return arrow_capsule(arrow, &error);
}

static PyObject *from_pair(uint64_t first, uint64_t second)
{
    return Py_BuildValue("KK", (unsigned long long)first, (unsigned long long)second);
}

FUNCTION(arrow_batches)
{
    tfdsname_arrow *arrow;
    PyObject *list = PyArg_ParseTuple(args, "O&", arrow_from, &arrow) ? PyList_New(0) : NULL;
    uint64_t rows, size;
    for (size_t i = 0; list && tfdsname_arrow_batch(arrow, i, &rows, &size); i++)
        append(&list, from_pair(rows, size));
    return list;
}

FUNCTION(arrow_messages)
{
    tfdsname_arrow *arrow;
    Py_ssize_t batch;
    if (!PyArg_ParseTuple(args, "O&n", arrow_from, &arrow, &batch))
        return NULL;
    tfdsname_error *error = NULL;
    size_t count = tfdsname_arrow_messages(arrow, (size_t)batch, NULL, 0, &error);
    if (!count)
        return raise_error(&error);
    uint64_t(*ranges)[2] = PyMem_Calloc(count, sizeof *ranges);
    if (!ranges)
        return PyErr_NoMemory();
    PyObject *list = PyList_New(0);
    tfdsname_arrow_messages(arrow, (size_t)batch, ranges, count, NULL);
    for (size_t i = 0; list && i < count; i++)
        append(&list, from_pair(ranges[i][0], ranges[i][1]));
    PyMem_Free(ranges);
    return list;
}

static tfdsname_arrow_rows *new_rows(const tfdsname_arrow *arrow, PyObject *columns,
                                     tfdsname_error **error)
{
    size_t count = (size_t)PyTuple_Size(columns);
    size_t *numbers = PyMem_Calloc(count, sizeof *numbers);
    if (!numbers)
        PyErr_NoMemory();
    for (size_t i = 0; numbers && i < count; i++)
        numbers[i] = PyLong_AsSize_t(PyTuple_GetItem(columns, (Py_ssize_t)i));
    tfdsname_arrow_rows *rows =
        PyErr_Occurred() ? NULL : tfdsname_arrow_rows_new(arrow, numbers, count, error);
    PyMem_Free(numbers);
    return rows;
}

static bool add_runs(tfdsname_arrow_rows *rows, run *runs, size_t count, tfdsname_error **error)
{
    for (run *it = runs; it < runs + count; it++) {
        if (!tfdsname_arrow_rows_add(rows, it->arrow, read_content, &it->content, it->first,
                                     it->count, error))
            return false;
    }
    return true;
}

static PyObject *message_of(const tfdsname_arrow_rows *rows)
{
    size_t size = tfdsname_arrow_rows_write(rows, NULL, 0);
    PyObject *message = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (message)
        tfdsname_arrow_rows_write(rows, PyBytes_AsString(message), size);
    return message;
}

/* A record batch message of the runs, each a tuple of (arrow, content, first row, count). */
FUNCTION(arrow_cut)
{
    tfdsname_arrow *arrow;
    PyObject *columns, *given;
    if (!PyArg_ParseTuple(args, "O&O!O!", arrow_from, &arrow, &PyTuple_Type, &columns,
                          &PyTuple_Type, &given))
        return NULL;
    size_t count = (size_t)PyTuple_Size(given);
    run *runs = PyMem_Calloc(count, sizeof *runs);
    if (!runs)
        return PyErr_NoMemory();
    bool is_done = true;
    for (size_t i = 0; is_done && i < count; i++)
        is_done = PyArg_ParseTuple(PyTuple_GetItem(given, (Py_ssize_t)i), "O&O&O&O&", arrow_from,
                                   &runs[i].arrow, content_from, &runs[i].content, count_from,
                                   &runs[i].first, count_from, &runs[i].count);
    tfdsname_error *error = NULL;
    tfdsname_arrow_rows *rows = is_done ? new_rows(arrow, columns, &error) : NULL;
    WITHOUT_GIL(is_done = rows && add_runs(rows, runs, count, &error));
    PyObject *message = is_done && !PyErr_Occurred() ? message_of(rows) : raise_error(&error);
    tfdsname_arrow_rows_free(rows);
    PyMem_Free(runs);
    return message;
}

PyMethodDef arrow_functions[] = {
    ENTRY(arrow_new), ENTRY(arrow_batches), ENTRY(arrow_messages), ENTRY(arrow_cut), {0}};
