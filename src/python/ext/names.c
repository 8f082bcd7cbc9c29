/* References, versions and names. */
#include "bridge.h"

FUNCTION(reference_parse)
{
    const char *text;
    tfdsname_error *error = NULL;
    return PyArg_ParseTuple(args, "s", &text)
               ? reference_capsule(tfdsname_reference_parse(text, &error), &error)
               : NULL;
}

static PyObject *kwarg_value(const tfdsname_reference *reference, size_t i)
{
    int64_t integer = 0;
    double real = 0;
    switch (tfdsname_reference_kwarg_value(reference, i, &integer, &real)) {
    case TFDSNAME_TYPE_BOOL:
        return PyBool_FromLong(integer);
    case TFDSNAME_TYPE_INT:
        return PyLong_FromLongLong(integer);
    case TFDSNAME_TYPE_FLOAT:
        return PyFloat_FromDouble(real);
    case TFDSNAME_TYPE_BIG_INT:
        return PyObject_CallFunction((PyObject *)&PyLong_Type, "s",
                                     tfdsname_reference_kwarg_text(reference, i));
    default:
        return from_text(tfdsname_reference_kwarg_text(reference, i));
    }
}

/* Takes over `value`. After any failure `*kwargs` is NULL. */
static void set_kwarg(PyObject **kwargs, const char *key, PyObject *value)
{
    PyObject *name = value ? from_text(key) : NULL;
    if (!name || PyDict_SetItem(*kwargs, name, value) < 0)
        Py_CLEAR(*kwargs);
    Py_XDECREF(name);
    Py_XDECREF(value);
}

static PyObject *kwargs_of(const tfdsname_reference *reference)
{
    PyObject *kwargs = PyDict_New();
    for (size_t i = 0; kwargs && i < tfdsname_reference_kwarg_count(reference); i++)
        set_kwarg(&kwargs, tfdsname_reference_kwarg_key(reference, i), kwarg_value(reference, i));
    return kwargs;
}

FUNCTION(reference_kwargs)
{
    tfdsname_reference *reference;
    return PyArg_ParseTuple(args, "O&", reference_from, &reference) ? kwargs_of(reference) : NULL;
}

/* From text to (namespace, name, config, version, kwargs) in one call, for TFDS's interface. */
FUNCTION(reference_parts)
{
    const char *text;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "s", &text))
        return NULL;
    tfdsname_reference *reference = tfdsname_reference_parse(text, &error);
    if (!reference)
        return raise_error(&error);
    enum { KWARGS = TFDSNAME_PART_VERSION + 1 };
    PyObject *parts = PyTuple_New(KWARGS + 1);
    for (int i = 0; parts && i <= KWARGS; i++) {
        PyObject *item =
            i == KWARGS ? kwargs_of(reference) : from_text(tfdsname_reference_get(reference, i));
        if (!item || PyTuple_SetItem(parts, i, item) < 0)
            Py_CLEAR(parts);
    }
    tfdsname_reference_free(reference);
    return parts;
}

FUNCTION(reference_get)
{
    tfdsname_reference *reference;
    int part;
    return PyArg_ParseTuple(args, "O&i", reference_from, &reference, &part)
               ? from_text(tfdsname_reference_get(reference, part))
               : NULL;
}

FUNCTION(reference_with)
{
    tfdsname_reference *reference;
    int part;
    const char *value;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&iz", reference_from, &reference, &part, &value))
        return NULL;
    return reference_capsule(tfdsname_reference_with(reference, part, value, &error), &error);
}

FUNCTION(reference_with_kwarg)
{
    tfdsname_reference *reference;
    const char *key;
    const char *value;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&sz", reference_from, &reference, &key, &value))
        return NULL;
    return reference_capsule(tfdsname_reference_with_kwarg(reference, key, value, &error), &error);
}

FUNCTION(reference_format)
{
    tfdsname_reference *reference;
    unsigned flags;
    char text[3 * TFDSNAME_TEXT_MAX]; /* snake case can make it longer than its source */
    if (!PyArg_ParseTuple(args, "O&I", reference_from, &reference, &flags))
        return NULL;
    tfdsname_reference_format(reference, flags, text, sizeof text);
    return from_text(text);
}

FUNCTION(reference_compare)
{
    tfdsname_reference *a;
    tfdsname_reference *b;
    return PyArg_ParseTuple(args, "O&O&", reference_from, &a, reference_from, &b)
               ? PyLong_FromLong(tfdsname_reference_compare(a, b))
               : NULL;
}

FUNCTION(reference_dir)
{
    tfdsname_reference *reference;
    const char *data_dir;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&y", reference_from, &reference, &data_dir))
        return NULL;
    return from_result(tfdsname_reference_dir(reference, data_dir, &error), from_path, &error);
}

FUNCTION(version_matches)
{
    const char *version;
    const char *wanted;
    return PyArg_ParseTuple(args, "ss", &version, &wanted)
               ? PyBool_FromLong(tfdsname_version_matches(version, wanted))
               : NULL;
}

FUNCTION(name_validate)
{
    const char *text;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "s", &text))
        return NULL;
    return tfdsname_name_validate(text, &error) ? Py_NewRef(Py_None) : raise_error(&error);
}

FUNCTION(name_convert)
{
    const char *text;
    int camel;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "sp", &text, &camel))
        return NULL;
    return from_result((camel ? tfdsname_name_to_camel : tfdsname_name_to_snake)(text, &error),
                       from_text, &error);
}

FUNCTION(name_prefix)
{
    const char *name;
    const char *split;
    tfdsname_error *error = NULL;
    return PyArg_ParseTuple(args, "sz", &name, &split)
               ? from_result(tfdsname_name_prefix(name, split, &error), from_text, &error)
               : NULL;
}

PyMethodDef name_functions[] = {
    ENTRY(reference_parse),  ENTRY(reference_parts),
    ENTRY(reference_kwargs), ENTRY(reference_get),
    ENTRY(reference_with),   ENTRY(reference_with_kwarg),
    ENTRY(reference_format), ENTRY(reference_compare),
    ENTRY(reference_dir),    ENTRY(version_matches),
    ENTRY(name_validate),    ENTRY(name_convert),
    ENTRY(name_prefix),      {0},
};
