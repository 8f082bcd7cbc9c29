/* Templates, patterns and streams of paths. */
#include "bridge.h"

FUNCTION(template_parse)
{
    const char *text;
    int for_tfds;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "zp", &text, &for_tfds))
        return NULL;
    return template_capsule(
        (for_tfds ? tfdsname_template_parse_tfds : tfdsname_template_parse)(text, &error), &error);
}

FUNCTION(template_with_start)
{
    tfdsname_template *tmpl;
    uint64_t start;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", template_from, &tmpl, count_from, &start))
        return NULL;
    return template_capsule(tfdsname_template_with_start(tmpl, start, &error), &error);
}

FUNCTION(template_start)
{
    tfdsname_template *tmpl;
    return PyArg_ParseTuple(args, "O&", template_from, &tmpl)
               ? from_count(tfdsname_template_start(tmpl))
               : NULL;
}

FUNCTION(template_with_variable)
{
    tfdsname_template *tmpl;
    const char *name;
    const char *value;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&sz", template_from, &tmpl, &name, &value))
        return NULL;
    return template_capsule(tfdsname_template_with_variable(tmpl, name, value, &error), &error);
}

FUNCTION(template_variable)
{
    tfdsname_template *tmpl;
    Py_ssize_t i;
    if (!PyArg_ParseTuple(args, "O&n", template_from, &tmpl, &i))
        return NULL;
    const char *value;
    const char *name = tfdsname_template_variable(tmpl, (size_t)i, &value);
    return name ? Py_BuildValue("(sz)", name, value) : Py_NewRef(Py_None);
}

FUNCTION(template_with)
{
    tfdsname_template *tmpl;
    int field;
    const char *value;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&iy", template_from, &tmpl, &field, &value))
        return NULL;
    return template_capsule(tfdsname_template_with(tmpl, field, value, &error), &error);
}

FUNCTION(template_get)
{
    tfdsname_template *tmpl;
    int field;
    return PyArg_ParseTuple(args, "O&i", template_from, &tmpl, &field)
               ? from_path(tfdsname_template_get(tmpl, field))
               : NULL;
}

FUNCTION(template_format)
{
    tfdsname_template *tmpl;
    uint64_t index;
    uint64_t shards;
    char path[TFDSNAME_TEXT_MAX + 1];
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&O&O&", template_from, &tmpl, count_from, &index, count_from,
                          &shards))
        return NULL;
    return tfdsname_template_format(tmpl, index, shards, path, sizeof path, &error)
               ? from_path(path)
               : raise_error(&error);
}

FUNCTION(template_paths)
{
    tfdsname_template *tmpl;
    uint64_t shards;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", template_from, &tmpl, count_from, &shards))
        return NULL;
    return paths_capsule(tfdsname_template_paths(tmpl, shards, &error), &error);
}

FUNCTION(template_describe)
{
    tfdsname_template *tmpl;
    int notation;
    uint64_t index;
    uint64_t shards;
    if (!PyArg_ParseTuple(args, "O&iO&O&", template_from, &tmpl, &notation, count_from, &index,
                          count_from, &shards))
        return NULL;
    tfdsname_error *warnings = NULL;
    tfdsname_error *error = NULL;
    PyObject *text =
        from_result(tfdsname_template_describe(tmpl, notation, index, shards, &warnings, &error),
                    from_path, &error);
    PyObject *result = text ? Py_BuildValue("(NN)", text, notes_of(warnings)) : NULL;
    tfdsname_error_free(warnings);
    return result;
}

FUNCTION(matcher_new)
{
    tfdsname_template *tmpl;
    tfdsname_error *error = NULL;
    return PyArg_ParseTuple(args, "O&", template_from, &tmpl)
               ? matcher_capsule(tfdsname_matcher_new(tmpl, &error), &error)
               : NULL;
}

static PyObject *matched(const tfdsname_matcher *matcher, tfdsname_field field)
{
    size_t length;
    const char *text = tfdsname_matcher_get(matcher, field, &length);
    return text ? PyUnicode_DecodeFSDefaultAndSize(text, (Py_ssize_t)length) : Py_NewRef(Py_None);
}

static PyObject *matched_variables(const tfdsname_matcher *matcher)
{
    PyObject *values = PyList_New(0);
    const char *text;
    size_t length;
    for (size_t i = 0; values && (text = tfdsname_matcher_variable(matcher, i, &length)); i++) {
        PyObject *value = PyUnicode_FromStringAndSize(text, (Py_ssize_t)length);
        if (!value || PyList_Append(values, value) < 0)
            Py_CLEAR(values);
        Py_XDECREF(value);
    }
    return values;
}

/* The GIL is held throughout, which lets threads share the matcher. */
FUNCTION(matcher_match)
{
    tfdsname_matcher *matcher;
    const char *path;
    Py_ssize_t length;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&y#", matcher_from, &matcher, &path, &length))
        return NULL;
    int fits = tfdsname_matcher_match(matcher, path, (size_t)length, &error);
    if (fits <= 0)
        return fits ? raise_error(&error) : Py_NewRef(Py_None);
    return Py_BuildValue("((NNNNN)N)", matched(matcher, TFDSNAME_FIELD_DATASET),
                         matched(matcher, TFDSNAME_FIELD_SPLIT),
                         matched(matcher, TFDSNAME_FIELD_FILE_FORMAT),
                         from_count(tfdsname_matcher_index(matcher)),
                         from_count(tfdsname_matcher_shards(matcher)), matched_variables(matcher));
}

FUNCTION(pattern_parse)
{
    const char *text;
    tfdsname_error *error = NULL;
    return PyArg_ParseTuple(args, "y", &text)
               ? pattern_capsule(tfdsname_pattern_parse(text, &error), &error)
               : NULL;
}

FUNCTION(pattern_rebase)
{
    const char *text;
    const char *dir;
    tfdsname_error *error = NULL;
    return PyArg_ParseTuple(args, "yy", &text, &dir)
               ? from_result(tfdsname_pattern_rebase(text, dir, &error), from_path, &error)
               : NULL;
}

FUNCTION(pattern_paths)
{
    tfdsname_pattern *pattern;
    tfdsname_options *options;
    tfdsname_paths *paths;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", pattern_from, &pattern, options_from, &options))
        return NULL;
    WITHOUT_GIL(paths = tfdsname_pattern_paths(pattern, options, &error));
    return paths_capsule(paths, &error);
}

FUNCTION(paths_describe)
{
    tfdsname_paths *paths;
    if (!PyArg_ParseTuple(args, "O&", paths_from, &paths))
        return NULL;
    return Py_BuildValue("(NN)", from_count(tfdsname_paths_count(paths)),
                         notes_of(tfdsname_paths_warnings(paths)));
}

FUNCTION(paths_next)
{
    tfdsname_paths *paths;
    return PyArg_ParseTuple(args, "O&", paths_from, &paths)
               ? from_path(tfdsname_paths_next(paths, NULL))
               : NULL;
}

FUNCTION(paths_identify)
{
    tfdsname_paths *paths;
    if (!PyArg_ParseTuple(args, "O&", paths_from, &paths))
        return NULL;
    return Py_BuildValue("(NN)", from_path(tfdsname_paths_split(paths)),
                         from_count(tfdsname_paths_index(paths)));
}

PyMethodDef shard_functions[] = {
    ENTRY(template_parse),
    ENTRY(template_with),
    ENTRY(template_with_start),
    ENTRY(template_start),
    ENTRY(template_with_variable),
    ENTRY(template_variable),
    ENTRY(template_get),
    ENTRY(template_format),
    ENTRY(template_paths),
    ENTRY(template_describe),
    ENTRY(matcher_new),
    ENTRY(matcher_match),
    ENTRY(pattern_parse),
    ENTRY(pattern_rebase),
    ENTRY(pattern_paths),
    ENTRY(paths_describe),
    ENTRY(paths_next),
    ENTRY(paths_identify),
    {0},
};
