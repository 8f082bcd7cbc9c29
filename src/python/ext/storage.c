/* The library's storage callbacks, as calls to the methods of a _storage.Storage.
 *
 * They run without the GIL, and on any thread. An Exception becomes the library's error. Any other,
 * such as KeyboardInterrupt, stays set: later callbacks on that thread fail at once, and the
 * extension's function raises it, even if the library passed over the failure. */
#include "bridge.h"

static void fail(tfdsname_error **error, const char *message, const char *hint)
{
    *error = tfdsname_error_new(TFDSNAME_ERROR_IO, message, hint);
}

static void explain(PyObject *storage, tfdsname_error **error)
{
    PyObject *words = PyErr_ExceptionMatches(PyExc_Exception)
                          ? PyObject_CallMethod(storage, "explain", "(N)", take_exception())
                          : NULL;
    const char *message;
    const char *hint;
    if (words && PyArg_ParseTuple(words, "sz", &message, &hint))
        fail(error, message, hint);
    else
        fail(error, "it was interrupted", NULL);
    Py_XDECREF(words);
}

/* Ends a callback, and gives whether it succeeded. */
static bool leave(PyGILState_STATE state, PyObject *storage, tfdsname_error **error)
{
    bool has_failed = PyErr_Occurred();
    if (has_failed)
        explain(storage, error);
    PyGILState_Release(state);
    return !has_failed;
}

static void add_entries(tfdsname_listing *listing, PyObject *entries)
{
    for (Py_ssize_t i = 0, count = PyList_Size(entries); i < count; i++) {
        const char *path;
        uint64_t size;
        if (!PyArg_ParseTuple(PyList_GetItem(entries, i), "yO&", &path, count_from, &size))
            return;
        tfdsname_listing_add(listing, path, size);
    }
}

static bool list_dir(void *storage, const char *dir, bool recursive, tfdsname_listing *listing,
                     tfdsname_error **error)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *entries = PyErr_Occurred() ? NULL
                                         : PyObject_CallMethod(storage, "entries", "yO", dir,
                                                               recursive ? Py_True : Py_False);
    if (entries)
        add_entries(listing, entries);
    Py_XDECREF(entries);
    return leave(state, storage, error);
}

static void *open_stream(void *storage, const char *path, uint64_t offset, tfdsname_error **error)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *stream = PyErr_Occurred() ? NULL
                                        : PyObject_CallMethod(storage, "open", "yK", path,
                                                              (unsigned long long)offset);
    leave(state, storage, error);
    return stream;
}

static int64_t read_stream(void *storage, void *stream, void *buffer, size_t size,
                           tfdsname_error **error)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *piece =
        PyErr_Occurred() ? NULL : PyObject_CallMethod(stream, "read", "n", (Py_ssize_t)size);
    char *bytes;
    Py_ssize_t length = 0;
    if (piece && PyBytes_AsStringAndSize(piece, &bytes, &length) == 0) {
        if ((size_t)length <= size)
            memcpy(buffer, bytes, (size_t)length);
        else
            PyErr_SetString(PyExc_OSError, "the stream gave more than was asked for");
    }
    Py_XDECREF(piece);
    return leave(state, storage, error) ? length : -1;
}

static void close_stream(void *Py_UNUSED(storage), void *stream)
{
    PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF((PyObject *)stream);
    PyGILState_Release(state);
}

static void destroy_with_storage(PyObject *capsule)
{
    PyObject *storage = PyCapsule_GetContext(capsule);
    options_destroy(capsule);
    Py_DECREF(storage);
}

/* The capsule keeps the storage alive. */
FUNCTION(options_set_storage)
{
    PyObject *capsule;
    PyObject *storage;
    tfdsname_options *options;
    if (!PyArg_ParseTuple(args, "OO", &capsule, &storage) || !options_from(capsule, &options))
        return NULL;
    PyObject *before = PyCapsule_GetContext(capsule);
    PyCapsule_SetContext(capsule, Py_NewRef(storage));
    PyCapsule_SetDestructor(capsule, destroy_with_storage);
    tfdsname_options_set_storage(options, list_dir, open_stream, read_stream, close_stream,
                                 storage);
    Py_XDECREF(before);
    return Py_NewRef(Py_None);
}

PyMethodDef storage_functions[] = {ENTRY(options_set_storage), {0}};
