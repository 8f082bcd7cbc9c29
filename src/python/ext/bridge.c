#include "bridge.h"

int unwrap(PyObject *capsule, const char *name, void **handle)
{
    if (!PyCapsule_IsValid(capsule, name)) {
        PyErr_Format(PyExc_TypeError, "expected a %s, not %R", name, capsule);
        return 0;
    }
    *handle = PyCapsule_GetPointer(capsule, name);
    return 1;
}

PyObject *from_text(const char *text)
{
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape")
                : Py_NewRef(Py_None);
}

PyObject *from_path(const char *path)
{
    return path ? PyUnicode_DecodeFSDefault(path) : Py_NewRef(Py_None);
}

PyObject *from_count(uint64_t count)
{
    return count == TFDSNAME_UNKNOWN ? Py_NewRef(Py_None) : PyLong_FromUnsignedLongLong(count);
}

int count_from(PyObject *number, void *count)
{
    int overflow = 0;
    long long value = number == Py_None ? 0 : PyLong_AsLongLongAndOverflow(number, &overflow);
    if (value < 0 && overflow <= 0) {
        if (!PyErr_Occurred())
            PyErr_Format(PyExc_ValueError, "an index or count can't be negative, and %R is",
                         number);
        return 0;
    }
    /* One that is too large stays too large, so that the library names the limit. */
    *(uint64_t *)count = number == Py_None ? TFDSNAME_UNKNOWN
                         : overflow        ? TFDSNAME_UNKNOWN - 1
                                           : (uint64_t)value;
    return 1;
}

const char **texts_from(PyObject *tuple)
{
    Py_ssize_t count = PyTuple_Size(tuple);
    const char **texts = PyMem_Calloc((size_t)count + 1, sizeof *texts);
    if (!texts)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; texts && i < count; i++) {
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "y", &texts[i])) {
            PyMem_Free(texts);
            return NULL;
        }
    }
    return texts;
}

PyObject *from_result(char *text, PyObject *(*convert)(const char *), tfdsname_error **error)
{
    PyObject *result = text ? convert(text) : raise_error(error);
    free(text);
    return result;
}

bool append(PyObject **list, PyObject *item)
{
    if (*list && (!item || PyList_Append(*list, item) < 0))
        Py_CLEAR(*list);
    Py_XDECREF(item);
    return *list != NULL;
}

static PyObject *note_of(const tfdsname_error *error)
{
    const char *hint;
    const char *message = tfdsname_error_message_for(error, TFDSNAME_FOR_PYTHON, &hint);
    return Py_BuildValue("(iszyN)", (int)tfdsname_error_code(error), message, hint,
                         tfdsname_error_input(error), from_count(tfdsname_error_offset(error)));
}

PyObject *notes_of(const tfdsname_error *list)
{
    PyObject *notes = PyList_New(0);
    while (notes && list && append(&notes, note_of(list)))
        list = tfdsname_error_next(list);
    return notes;
}

PyObject *none_or_raise(bool is_done, tfdsname_error **error)
{
    return is_done ? Py_NewRef(Py_None) : raise_error(error);
}

PyObject *take_exception(void)
{
    PyObject *type;
    PyObject *value;
    PyObject *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return value;
}

PyObject *raise_error(tfdsname_error **error)
{
    /* An exception from a callback, such as KeyboardInterrupt, is the real cause. */
    PyObject *module = PyErr_Occurred() ? NULL : PyImport_ImportModule("tfdsname._errors");
    PyObject *exception =
        module ? PyObject_CallMethod(module, "from_note", "(N)", note_of(*error)) : NULL;
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    Py_XDECREF(module);
    tfdsname_error_free(*error);
    return NULL;
}
