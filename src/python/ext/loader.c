/* The library's loader callbacks, as calls to the methods of a _table_loader.Loader and its files.
 *
 * They run without the GIL, and on any thread. An exception that the loader explains becomes the
 * library's error. Any other, such as KeyboardInterrupt, stays set for the extension to raise. */
#include "bridge.h"

typedef struct {
    PyGILState_STATE state;
    bool is_callers; /* the thread is Python's own, not one of the library's */
} callback;

static callback enter(void)
{
    bool is_callers = PyGILState_GetThisThreadState() != NULL;
    return (callback){PyGILState_Ensure(), is_callers};
}

static tfdsname_error *explain(PyObject *loader, bool is_callers)
{
    PyObject *words = PyObject_CallMethod(loader, "explain", "NO", take_exception(),
                                          is_callers ? Py_True : Py_False);
    int code;
    const char *message;
    const char *hint;
    tfdsname_error *error =
        words && PyArg_ParseTuple(words, "iyz", &code, &message, &hint)
            ? tfdsname_error_new((tfdsname_code)code, message, hint)
            : tfdsname_error_new(TFDSNAME_ERROR_CANCELLED, "it was interrupted", NULL);
    Py_XDECREF(words);
    return error;
}

/* Ends a callback whose method gave a tuple, or NULL. Gives the handle that the tuple starts with.
 */
static void *leave(callback own, PyObject *loader, PyObject *answer, tfdsname_error **error)
{
    PyObject *handle = PyErr_Occurred() ? NULL : Py_NewRef(PyTuple_GetItem(answer, 0));
    Py_XDECREF(answer);
    if (!handle)
        *error = explain(loader, own.is_callers);
    PyGILState_Release(own.state);
    return handle;
}

static void *open_file(void *loader, const char *Py_UNUSED(path), size_t source, size_t row,
                       bool *can_seek, uint64_t *file_bytes, uint64_t *row_bytes,
                       tfdsname_error **error)
{
    callback own = enter();
    PyObject *answer = PyErr_Occurred() ? NULL
                                        : PyObject_CallMethod(loader, "open", "nn",
                                                              (Py_ssize_t)source, (Py_ssize_t)row);
    PyObject *file;
    int seeks;
    if (answer && PyArg_ParseTuple(answer, "OpO&O&", &file, &seeks, count_from, file_bytes,
                                   count_from, row_bytes))
        *can_seek = seeks;
    return leave(own, loader, answer, error);
}

static void *load_rows(void *loader, void *file, uint64_t first, uint64_t *count, uint64_t *bytes,
                       tfdsname_error **error)
{
    callback own = enter();
    PyObject *answer = PyErr_Occurred()
                           ? NULL
                           : PyObject_CallMethod(file, "load", "KK", (unsigned long long)first,
                                                 (unsigned long long)*count);
    PyObject *rows;
    if (answer)
        PyArg_ParseTuple(answer, "OO&O&", &rows, count_from, count, count_from, bytes);
    return leave(own, loader, answer, error);
}

static void release(void *Py_UNUSED(loader), void *handle)
{
    PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF((PyObject *)handle);
    PyGILState_Release(state);
}

void set_loader(tfdsname_options *options, PyObject *loader)
{
    tfdsname_options_set_loader(options, open_file, load_rows, release, release, loader);
}
