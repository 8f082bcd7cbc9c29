#include "examples.h"

PyObject *imported(PyObject **maker, const char *module_name, const char *name)
{
    if (*maker)
        return *maker;
    PyObject *module = PyImport_ImportModule(module_name);
    if (module && !*maker) /* another thread may have run meanwhile */
        *maker = PyObject_GetAttrString(module, name);
    Py_XDECREF(module);
    return module ? *maker : NULL;
}

void makers_start(example_makers *makers, PyObject *complete)
{
    if (!complete || complete == Py_None)
        return;
    makers->complete = Py_NewRef(complete);
    if (PyObject_HasAttrString(complete, "decode_column"))
        makers->decode = PyObject_GetAttrString(complete, "decode_column");
}

void makers_clear(example_makers *makers)
{
    Py_CLEAR(makers->decode);
    Py_CLEAR(makers->array_type);
    Py_CLEAR(makers->complete);
}

PyObject *completed(const example_makers *makers, PyObject *made, size_t source, uint64_t place)
{
    if (!made || !makers->complete)
        return made;
    return PyObject_CallFunction(makers->complete, "NnK", made, (Py_ssize_t)source,
                                 (unsigned long long)place);
}

static PyObject *from_part(PyObject *name, const char *type, example part, uint64_t number,
                           example_makers *makers)
{
    Py_ssize_t length = (Py_ssize_t)part.length;
    if (!type && PyUnicode_CompareWithASCIIString(name, "__key__") == 0)
        return PyUnicode_DecodeUTF8(part.bytes, length, "surrogateescape");
    PyObject *decode = type ? imported(&makers->decode, "tfdsname._mds", "decode") : NULL;
    if (type && !decode)
        return NULL;
    PyObject *bytes = PyBytes_FromStringAndSize(part.bytes, length);
    return type && bytes ? PyObject_CallFunction(decode, "NyOK", bytes, type, name,
                                                 (unsigned long long)number)
                         : bytes;
}

static PyObject *from_parts(const tfdsname_reader *reader, uint64_t number, example_makers *makers)
{
    PyObject *parts = PyDict_New();
    for (size_t i = 0; parts && i < tfdsname_reader_part_count(reader); i++) {
        example part;
        const char *type;
        PyObject *name =
            from_text(tfdsname_reader_part(reader, i, &part.bytes, &part.length, &type));
        PyObject *value = !name ? NULL
                          : tfdsname_reader_dtype(reader)
                              ? from_array(makers, reader, part, type)
                              : from_part(name, type, part, number, makers);
        if (!value || PyDict_SetItem(parts, name, value) < 0)
            Py_CLEAR(parts);
        Py_XDECREF(name);
        Py_XDECREF(value);
    }
    return parts;
}

PyObject *from_example(example_makers *makers, const tfdsname_reader *reader, example one,
                       uint64_t number)
{
    if (tfdsname_reader_part_count(reader))
        return is_csv_row(reader) ? from_csv_row(reader, number)
                                  : from_parts(reader, number, makers);
    if (tfdsname_reader_dtype(reader))
        return from_array(makers, reader, one, tfdsname_reader_dtype(reader));
    return PyBytes_FromStringAndSize(one.bytes, (Py_ssize_t)one.length);
}
