#include "examples.h"

static PyObject *imported(const char *module_name, const char *name)
{
    PyObject *module = PyImport_ImportModule(module_name);
    PyObject *found = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return found;
}

bool makers_init(example_makers *makers)
{
    makers->decode = imported("tfdsname._mds", "decode");
    makers->array_type = makers->decode ? imported("tfdsname._core", "_Array") : NULL;
    return makers->array_type != NULL;
}

void makers_clear(example_makers *makers)
{
    Py_CLEAR(makers->decode);
    Py_CLEAR(makers->array_type);
}

static PyObject *from_part(PyObject *name, const char *type, example part, uint64_t number,
                           PyObject *decode)
{
    Py_ssize_t length = (Py_ssize_t)part.length;
    if (!type && PyUnicode_CompareWithASCIIString(name, "__key__") == 0)
        return PyUnicode_DecodeUTF8(part.bytes, length, "surrogateescape");
    PyObject *bytes = PyBytes_FromStringAndSize(part.bytes, length);
    return type && bytes ? PyObject_CallFunction(decode, "NyOK", bytes, type, name,
                                                 (unsigned long long)number)
                         : bytes;
}

static PyObject *from_parts(const tfdsname_reader *reader, uint64_t number, PyObject *decode)
{
    PyObject *parts = PyDict_New();
    for (size_t i = 0; parts && i < tfdsname_reader_part_count(reader); i++) {
        example part;
        const char *type;
        PyObject *name =
            from_text(tfdsname_reader_part(reader, i, &part.bytes, &part.length, &type));
        PyObject *value = name ? from_part(name, type, part, number, decode) : NULL;
        if (!value || PyDict_SetItem(parts, name, value) < 0)
            Py_CLEAR(parts);
        Py_XDECREF(name);
        Py_XDECREF(value);
    }
    return parts;
}

PyObject *from_example(const example_makers *makers, const tfdsname_reader *reader, example one,
                       uint64_t number)
{
    if (tfdsname_reader_part_count(reader))
        return from_parts(reader, number, makers->decode);
    if (tfdsname_reader_dtype(reader))
        return from_array(makers, reader, one);
    return PyBytes_FromStringAndSize(one.bytes, (Py_ssize_t)one.length);
}
