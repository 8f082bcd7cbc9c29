/* What the extension's files share. Each handle lives in a capsule that frees it. */
#ifndef PYTHON_BRIDGE_H
#define PYTHON_BRIDGE_H

#define Py_LIMITED_API 0x030a0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <tfdsname/tfdsname.h>

/* Defines KIND_capsule(), which takes over a handle or raises `error` for NULL, and KIND_from(),
 * a converter for "O&". The names are those that tfdsname_python.h asks for. */
#define CAPSULE_NAME(kind) "tfdsname-" TFDSNAME_VERSION "." #kind
#define DEFINE_CAPSULE(kind)                                                                \
    static inline void kind##_destroy(PyObject *capsule)                                    \
    {                                                                                       \
        tfdsname_##kind##_free(PyCapsule_GetPointer(capsule, CAPSULE_NAME(kind)));          \
    }                                                                                       \
    static inline PyObject *kind##_capsule(tfdsname_##kind *handle, tfdsname_error **error) \
    {                                                                                       \
        PyObject *capsule = handle && !PyErr_Occurred()                                     \
                                ? PyCapsule_New(handle, CAPSULE_NAME(kind), kind##_destroy) \
                                : raise_error(error);                                       \
        if (!capsule)                                                                       \
            tfdsname_##kind##_free(handle);                                                 \
        return capsule;                                                                     \
    }                                                                                       \
    static inline int kind##_from(PyObject *capsule, void *handle)                          \
    {                                                                                       \
        return unwrap(capsule, CAPSULE_NAME(kind), handle);                                 \
    }

int unwrap(PyObject *capsule, const char *name, void **handle);

/* Raises `*error`, unless a callback left an exception set, and frees it. Gives NULL. */
PyObject *raise_error(tfdsname_error **error);

PyObject *none_or_raise(bool is_done, tfdsname_error **error);

/* Clears the exception that is set, and gives it. */
PyObject *take_exception(void);

/* Lets Ctrl-C stop a reader, which may be NULL, and gives it. */
tfdsname_reader *interruptible(tfdsname_reader *reader);

/* Has tables loaded by a _table_loader.Loader, which must outlive the reader. */
void set_loader(tfdsname_options *options, PyObject *loader);

/* A list of (code, message, hint, input, offset). */
PyObject *notes_of(const tfdsname_error *list);

/* What a reference chose within the directory, as (config, conditions); None for a path. */
PyObject *choices_of(const tfdsname_dataset *dataset);

DEFINE_CAPSULE(reference)
DEFINE_CAPSULE(template)
DEFINE_CAPSULE(matcher)
DEFINE_CAPSULE(pattern)
DEFINE_CAPSULE(paths)
DEFINE_CAPSULE(options)
DEFINE_CAPSULE(dataset)
DEFINE_CAPSULE(file)
DEFINE_CAPSULE(plan)
DEFINE_CAPSULE(sets)
DEFINE_CAPSULE(report)
DEFINE_CAPSULE(mix)
DEFINE_CAPSULE(walk)

/* None stands for NULL and for TFDSNAME_UNKNOWN. A path is in the file system's encoding. */
PyObject *from_text(const char *text);
PyObject *from_path(const char *path);
PyObject *from_count(uint64_t count);
int count_from(PyObject *number, void *count);

/* The texts of a tuple of bytes, in an array for PyMem_Free(); or NULL after raising. */
const char **texts_from(PyObject *tuple);

/* Takes over `text`, or raises `*error` for NULL. */
PyObject *from_result(char *text, PyObject *(*convert)(const char *), tfdsname_error **error);

/* Takes over `item`. After any failure `*list` is NULL, and this gives false. */
bool append(PyObject **list, PyObject *item);

/* Runs a statement that may wait for a disk, or take long, without the GIL. */
#define WITHOUT_GIL(statement)                      \
    do {                                            \
        PyThreadState *saved = PyEval_SaveThread(); \
        statement;                                  \
        PyEval_RestoreThread(saved);                \
    } while (0)

#define FUNCTION(name) static PyObject *name(PyObject *Py_UNUSED(module), PyObject *args)
#define ENTRY(name)                     \
    {                                   \
#name, name, METH_VARARGS, NULL \
    }

extern PyMethodDef name_functions[], shard_functions[], option_functions[], dataset_functions[],
    check_functions[], storage_functions[], mix_functions[], file_functions[], arrow_functions[];
extern PyType_Spec records_type, numbered_type, array_type, reader_type;

#endif
