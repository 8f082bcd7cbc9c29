/* The library's storage callbacks, as calls to the methods of a _storage.Storage.
 *
 * They run without the GIL, and on any thread. A method that fails returns a _storage.Failure.
 * An exception, such as KeyboardInterrupt, stays set: later callbacks on that thread fail at once,
 * and the extension's function raises it, even if the library passed over the failure. */
#include "bridge.h"

/* Takes over a method's result, and gives it back unless it is a Failure. */
static PyObject *unless_failure(PyObject *result, tfdsname_error **error)
{
    if (!result || !PyTuple_Check(result))
        return result;
    const char *message;
    const char *hint;
    int is_transient;
    if (PyArg_ParseTuple(result, "szp", &message, &hint, &is_transient))
        *error = tfdsname_error_new(is_transient ? TFDSNAME_ERROR_TRANSIENT : TFDSNAME_ERROR_IO,
                                    message, hint);
    Py_DECREF(result);
    return NULL;
}

#define CALL(error, ...) \
    unless_failure(PyErr_Occurred() ? NULL : PyObject_CallMethod(__VA_ARGS__), error)

/* Ends a callback, and gives whether it succeeded. */
static bool leave(PyGILState_STATE state, tfdsname_error **error)
{
    if (PyErr_Occurred() && !*error)
        *error = tfdsname_error_new(TFDSNAME_ERROR_IO, "it was interrupted", NULL);
    PyGILState_Release(state);
    return !*error;
}

static void add_entries(tfdsname_listing *listing, PyObject *entries)
{
    for (Py_ssize_t i = 0, count = PyList_Size(entries); i < count; i++) {
        const char *path;
        uint64_t size;
        const char *version;
        if (!PyArg_ParseTuple(PyList_GetItem(entries, i), "yO&y", &path, count_from, &size,
                              &version))
            return;
        tfdsname_listing_add_versioned(listing, path, size, version);
    }
}

static bool list_dir(void *storage, const char *dir, bool recursive, tfdsname_listing *listing,
                     tfdsname_error **error)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *entries = CALL(error, storage, "entries", "yO", dir, recursive ? Py_True : Py_False);
    if (entries)
        add_entries(listing, entries);
    PyObject *origin = entries ? CALL(error, storage, "origin", "y", dir) : NULL;
    if (origin)
        tfdsname_listing_set_origin(listing, PyBytes_AsString(origin));
    Py_XDECREF(origin);
    Py_XDECREF(entries);
    return leave(state, error);
}

static void *open_range(void *storage, const char *path, uint64_t offset, uint64_t length,
                        const char **version, tfdsname_error **error)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *stream = CALL(error, storage, "open", "yKKy", path, (unsigned long long)offset,
                            (unsigned long long)length, *version);
    /* The stream keeps those bytes alive. */
    PyObject *found = stream ? PyObject_GetAttrString(stream, "version") : NULL;
    if (found && PyBytes_Check(found))
        *version = PyBytes_AsString(found);
    if (!found)
        Py_CLEAR(stream);
    Py_XDECREF(found);
    leave(state, error);
    return stream;
}

static int64_t read_stream(void *Py_UNUSED(storage), void *stream, void *buffer, size_t size,
                           tfdsname_error **error)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *piece = CALL(error, stream, "read", "n", (Py_ssize_t)size);
    char *bytes;
    Py_ssize_t length = 0;
    if (piece && PyBytes_AsStringAndSize(piece, &bytes, &length) == 0) {
        if ((size_t)length <= size)
            memcpy(buffer, bytes, (size_t)length);
        else
            PyErr_SetString(PyExc_OSError, "the stream gave more than was asked for");
    }
    Py_XDECREF(piece);
    return leave(state, error) ? length : -1;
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
    tfdsname_options_set_storage(options, list_dir, NULL, read_stream, close_stream, storage);
    tfdsname_options_set_open_range(options, open_range);
    Py_XDECREF(before);
    return Py_NewRef(Py_None);
}

/* The progress function may raise. */
static PyObject *storage_is_cancelled(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    bool is_cancelled = tfdsname_storage_is_cancelled();
    return PyErr_Occurred() ? NULL : PyBool_FromLong(is_cancelled);
}

PyMethodDef storage_functions[] = {ENTRY(storage_is_cancelled), ENTRY(options_set_storage), {0}};
