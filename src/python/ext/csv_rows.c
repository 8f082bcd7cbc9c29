/* A row of a CSV file as a dict of strings, or as a list if the file has no header. */
#include "examples.h"

static PyObject *refuse(tfdsname_code code, PyObject *message, const char *hint)
{
    const char *text = message ? PyUnicode_AsUTF8AndSize(message, NULL) : NULL;
    tfdsname_error *error = text ? tfdsname_error_new(code, text, hint) : NULL;
    Py_XDECREF(message);
    return error ? raise_error(&error) : NULL;
}

static PyObject *decoded(example text, const char *what, size_t field, uint64_t number)
{
    PyObject *made = PyUnicode_DecodeUTF8(text.bytes, (Py_ssize_t)text.length, NULL);
    if (made || !PyErr_ExceptionMatches(PyExc_UnicodeDecodeError))
        return made;
    PyErr_Clear();
    return refuse(
        TFDSNAME_ERROR_DAMAGED,
        PyUnicode_FromFormat("%s %zu of example %llu is not UTF-8", what, field + 1,
                             (unsigned long long)number),
        "if the file is in another encoding, convert it, as with iconv -f CP1252 -t UTF-8");
}

/* A name may repeat, as in a spreadsheet's empty columns, but no value may be lost to that. */
static bool put(PyObject *row, PyObject *name, PyObject *value, uint64_t number)
{
    PyObject *earlier = PyDict_GetItem(row, name);
    if (!earlier || PyUnicode_Compare(earlier, value) == 0)
        return PyDict_SetItem(row, name, value) == 0;
    return refuse(TFDSNAME_ERROR_CONFLICT,
                  PyUnicode_FromFormat("the header has the column %R twice, and example %llu has "
                                       "two values for it",
                                       name, (unsigned long long)number),
                  "rename one, or pass header=False to get lists") != NULL;
}

static bool add_field(PyObject *row, const tfdsname_reader *reader, size_t i, uint64_t number)
{
    example field;
    const char *type;
    const char *column = tfdsname_reader_part(reader, i, &field.bytes, &field.length, &type);
    PyObject *value = decoded(field, "field", i, number);
    PyObject *name = value && PyDict_Check(row) ? decoded((example){column, strlen(column)},
                                                          "the name of field", i, number)
                                                : NULL;
    bool is_added = name ? put(row, name, value, number)
                         : value && PyList_Check(row) && PyList_Append(row, value) == 0;
    Py_XDECREF(name);
    Py_XDECREF(value);
    return is_added;
}

static bool parts_are(const tfdsname_reader *reader, const char *wanted)
{
    example part;
    const char *type;
    tfdsname_reader_part(reader, 0, &part.bytes, &part.length, &type);
    return type && strcmp(type, wanted) == 0;
}

bool is_csv_row(const tfdsname_reader *reader)
{
    return parts_are(reader, "column") || parts_are(reader, "field");
}

PyObject *from_csv_row(const tfdsname_reader *reader, uint64_t number)
{
    PyObject *row = parts_are(reader, "column") ? PyDict_New() : PyList_New(0);
    for (size_t i = 0; row && i < tfdsname_reader_part_count(reader); i++) {
        if (!add_field(row, reader, i, number))
            Py_CLEAR(row);
    }
    return row;
}
