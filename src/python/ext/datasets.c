/* Datasets, the catalog and plans. */
#include "bridge.h"

FUNCTION(dataset_open)
{
    const char *text;
    tfdsname_options *options;
    tfdsname_dataset *dataset;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "yO&", &text, options_from, &options))
        return NULL;
    WITHOUT_GIL(dataset = tfdsname_dataset_open(text, options, &error));
    return dataset_capsule(dataset, &error);
}

FUNCTION(dataset_open_files)
{
    PyObject *tuple;
    tfdsname_options *options;
    tfdsname_dataset *dataset;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O!O&", &PyTuple_Type, &tuple, options_from, &options))
        return NULL;
    size_t count = (size_t)PyTuple_Size(tuple);
    const char **paths = texts_from(tuple);
    if (!paths)
        return NULL;
    WITHOUT_GIL(dataset = tfdsname_dataset_open_files(paths, count, options, &error));
    PyMem_Free(paths);
    return dataset_capsule(dataset, &error);
}

/* Gives the very capsule that it got if there was nothing to count. */
/* Gives the dataset in `args` if `counted` is only another reference to it. */
static PyObject *counted_capsule(PyObject *args, const tfdsname_dataset *dataset,
                                 tfdsname_dataset *counted, tfdsname_error **error)
{
    if (counted != dataset)
        return dataset_capsule(counted, error);
    tfdsname_dataset_free(counted);
    return Py_NewRef(PyTuple_GetItem(args, 0));
}

FUNCTION(dataset_with_counts)
{
    tfdsname_dataset *dataset;
    const char *expression;
    tfdsname_options *options;
    tfdsname_dataset *counted;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&zO&", dataset_from, &dataset, &expression, options_from,
                          &options))
        return NULL;
    WITHOUT_GIL(counted = tfdsname_dataset_with_counts(dataset, expression, options, &error));
    return counted_capsule(args, dataset, counted, &error);
}

/* A split's stamp and its shards' examples as native 64-bit numbers; None if it has no stamp. */
FUNCTION(dataset_known_counts)
{
    tfdsname_dataset *dataset;
    Py_ssize_t split;
    if (!PyArg_ParseTuple(args, "O&n", dataset_from, &dataset, &split))
        return NULL;
    uint64_t stamp = tfdsname_dataset_counts_stamp(dataset, (size_t)split);
    if (!stamp)
        return Py_NewRef(Py_None);
    uint64_t count = tfdsname_dataset_shards(dataset, (size_t)split);
    PyObject *packed = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(count * sizeof(uint64_t)));
    for (uint64_t i = 0; packed && i < count; i++) {
        uint64_t examples = tfdsname_dataset_shard_examples(dataset, (size_t)split, i);
        memcpy(PyBytes_AsString(packed) + i * sizeof examples, &examples, sizeof examples);
    }
    return packed ? Py_BuildValue("(KN)", (unsigned long long)stamp, packed) : NULL;
}

FUNCTION(dataset_with_known_counts)
{
    tfdsname_dataset *dataset;
    Py_ssize_t split;
    unsigned long long stamp;
    const char *packed;
    Py_ssize_t length;
    tfdsname_options *options;
    if (!PyArg_ParseTuple(args, "O&nKy#O&", dataset_from, &dataset, &split, &stamp, &packed,
                          &length, options_from, &options))
        return NULL;
    uint64_t *examples = PyMem_Malloc((size_t)length);
    if (!examples)
        return PyErr_NoMemory();
    memcpy(examples, packed, (size_t)length);
    tfdsname_dataset *counted;
    tfdsname_error *error = NULL;
    WITHOUT_GIL(counted = tfdsname_dataset_with_known_counts(dataset, (size_t)split, examples,
                                                             (size_t)length / sizeof *examples,
                                                             stamp, options, &error));
    PyMem_Free(examples);
    return counted_capsule(args, dataset, counted, &error);
}

FUNCTION(dataset_shard)
{
    tfdsname_dataset *dataset;
    Py_ssize_t split;
    uint64_t index;
    if (!PyArg_ParseTuple(args, "O&nO&", dataset_from, &dataset, &split, count_from, &index))
        return NULL;
    return Py_BuildValue("(NNN)",
                         from_count(tfdsname_dataset_shard_examples(dataset, (size_t)split, index)),
                         from_count(tfdsname_dataset_shard_bytes(dataset, (size_t)split, index)),
                         from_text(tfdsname_dataset_shard_digest(dataset, (size_t)split, index)));
}

/* UTF-8 in any locale, and without loss if it is not. */
static PyObject *from_escaped(const char *text)
{
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape")
                : Py_NewRef(Py_None);
}

FUNCTION(dataset_columns)
{
    tfdsname_dataset *dataset;
    if (!PyArg_ParseTuple(args, "O&", dataset_from, &dataset))
        return NULL;
    PyObject *columns = PyList_New(0);
    const char *name;
    const char *type;
    const char *stored;
    for (size_t i = 0; columns && (name = tfdsname_dataset_column(dataset, i, &type, &stored)); i++)
        append(&columns, Py_BuildValue("(NNN)", from_escaped(name), from_escaped(type),
                                       from_escaped(stored)));
    return columns;
}

FUNCTION(dataset_shard_partition)
{
    tfdsname_dataset *dataset;
    Py_ssize_t split;
    uint64_t index;
    const char *column;
    if (!PyArg_ParseTuple(args, "O&nO&y", dataset_from, &dataset, &split, count_from, &index,
                          &column))
        return NULL;
    char *text = tfdsname_dataset_shard_partition(dataset, (size_t)split, index, column);
    PyObject *value = from_escaped(text);
    free(text);
    return value;
}

static PyObject *split_of(const tfdsname_dataset *dataset, size_t split)
{
    return Py_BuildValue("(zNNN)", tfdsname_dataset_split_name(dataset, split),
                         from_count(tfdsname_dataset_shards(dataset, split)),
                         from_count(tfdsname_dataset_examples(dataset, split)),
                         from_count(tfdsname_dataset_bytes(dataset, split)));
}

FUNCTION(dataset_describe)
{
    tfdsname_dataset *dataset;
    if (!PyArg_ParseTuple(args, "O&", dataset_from, &dataset))
        return NULL;
    PyObject *splits = PyList_New(0);
    for (size_t i = 0; splits && i < tfdsname_dataset_split_count(dataset); i++)
        append(&splits, split_of(dataset, i));
    if (!splits)
        return NULL;
    return Py_BuildValue("(NNNNssN)", from_path(tfdsname_dataset_dir(dataset)),
                         from_text(tfdsname_dataset_get(dataset, TFDSNAME_PART_NAME)),
                         from_text(tfdsname_dataset_get(dataset, TFDSNAME_PART_CONFIG)),
                         from_text(tfdsname_dataset_get(dataset, TFDSNAME_PART_VERSION)),
                         tfdsname_dataset_file_format(dataset), tfdsname_dataset_layout(dataset),
                         splits);
}

FUNCTION(dataset_where)
{
    tfdsname_dataset *dataset;
    Py_ssize_t i;
    if (!PyArg_ParseTuple(args, "O&n", dataset_from, &dataset, &i))
        return NULL;
    return Py_BuildValue("y", tfdsname_dataset_where(dataset, (size_t)i));
}

PyObject *choices_of(const tfdsname_dataset *dataset)
{
    if (!tfdsname_dataset_is_from_reference(dataset))
        Py_RETURN_NONE;
    PyObject *conditions = PyList_New(0);
    for (size_t i = 0; conditions && tfdsname_dataset_where(dataset, i); i++)
        append(&conditions, from_path(tfdsname_dataset_where(dataset, i)));
    if (!conditions)
        return NULL;
    return Py_BuildValue("(NN)", from_text(tfdsname_dataset_get(dataset, TFDSNAME_PART_CONFIG)),
                         conditions);
}

FUNCTION(dataset_choices)
{
    tfdsname_dataset *dataset;
    return PyArg_ParseTuple(args, "O&", dataset_from, &dataset) ? choices_of(dataset) : NULL;
}

FUNCTION(dataset_warnings)
{
    tfdsname_dataset *dataset;
    return PyArg_ParseTuple(args, "O&", dataset_from, &dataset)
               ? notes_of(tfdsname_dataset_warnings(dataset))
               : NULL;
}

/* FNV-1a. Pickles hold the result, so it must not change. */
static void add_to_digest(uint64_t *digest, const char *text, uint64_t number)
{
    const uint64_t prime = 0x100000001b3;
    for (; *text; text++)
        *digest = (*digest ^ (unsigned char)*text) * prime;
    *digest = (*digest ^ number) * prime;
}

static uint64_t digest_of(const tfdsname_dataset *dataset)
{
    enum { MOST_PATHS = 1000000 };
    uint64_t digest = 0xcbf29ce484222325;
    tfdsname_options *options = tfdsname_options_new();
    tfdsname_options_set_relative(options, true);
    tfdsname_plan *plan = tfdsname_plan_new(dataset, "all", options, NULL);
    for (size_t i = 0; plan && i < tfdsname_plan_count(plan); i++)
        add_to_digest(&digest, tfdsname_plan_path(plan, i), tfdsname_plan_take(plan, i));
    tfdsname_paths *paths = plan ? NULL : tfdsname_dataset_paths(dataset, "all", options, NULL);
    const char *path;
    for (size_t i = 0; paths && i < MOST_PATHS && (path = tfdsname_paths_next(paths, NULL)); i++)
        add_to_digest(&digest, path, 0);
    tfdsname_paths_free(paths);
    tfdsname_plan_free(plan);
    tfdsname_options_free(options);
    return digest;
}

/* It changes if the shards get other names or lengths. */
FUNCTION(dataset_digest)
{
    tfdsname_dataset *dataset;
    return PyArg_ParseTuple(args, "O&", dataset_from, &dataset)
               ? PyLong_FromUnsignedLongLong(digest_of(dataset))
               : NULL;
}

/* It changes if those shards get other lengths, and is 0 if they have none. */
FUNCTION(dataset_lengths_digest)
{
    tfdsname_dataset *dataset;
    const char *expression;
    tfdsname_options *options;
    if (!PyArg_ParseTuple(args, "O&sO&", dataset_from, &dataset, &expression, options_from,
                          &options))
        return NULL;
    uint64_t digest = 0;
    tfdsname_plan *plan = tfdsname_plan_new(dataset, expression, options, NULL);
    for (size_t i = 0; plan && i < tfdsname_plan_count(plan); i++) {
        add_to_digest(&digest, "", tfdsname_plan_index(plan, i));
        add_to_digest(&digest, "", tfdsname_plan_take(plan, i));
    }
    tfdsname_plan_free(plan);
    return PyLong_FromUnsignedLongLong(digest);
}

FUNCTION(dataset_metadata_paths)
{
    tfdsname_dataset *dataset;
    tfdsname_options *options;
    tfdsname_paths *paths;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", dataset_from, &dataset, options_from, &options))
        return NULL;
    WITHOUT_GIL(paths = tfdsname_dataset_metadata_paths(dataset, options, &error));
    return paths_capsule(paths, &error);
}

FUNCTION(dataset_paths)
{
    tfdsname_dataset *dataset;
    const char *expression;
    tfdsname_options *options;
    tfdsname_paths *paths;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&zO&", dataset_from, &dataset, &expression, options_from,
                          &options))
        return NULL;
    WITHOUT_GIL(paths = tfdsname_dataset_paths(dataset, expression, options, &error));
    return paths_capsule(paths, &error);
}

FUNCTION(catalog)
{
    const char *filter = NULL;
    tfdsname_options *options;
    tfdsname_catalog *found;
    tfdsname_error *error = NULL;
    PyObject *text;
    if (!PyArg_ParseTuple(args, "OO&", &text, options_from, &options))
        return NULL;
    if (text != Py_None && !PyArg_Parse(text, "y", &filter))
        return NULL;
    WITHOUT_GIL(found = tfdsname_catalog_new(filter, 0, options, &error));
    if (!found || PyErr_Occurred()) {
        tfdsname_catalog_free(found);
        return raise_error(&error);
    }
    PyObject *rows = PyList_New(0);
    for (size_t i = 0; rows && i < tfdsname_catalog_count(found); i++)
        append(&rows,
               Py_BuildValue("(NNNNN)", from_path(tfdsname_catalog_reference(found, i)),
                             from_path(tfdsname_catalog_get(found, i, TFDSNAME_PART_NAME)),
                             from_path(tfdsname_catalog_get(found, i, TFDSNAME_PART_CONFIG)),
                             from_path(tfdsname_catalog_get(found, i, TFDSNAME_PART_VERSION)),
                             from_path(tfdsname_catalog_dir(found, i))));
    PyObject *result =
        rows ? Py_BuildValue("(NN)", rows, notes_of(tfdsname_catalog_warnings(found))) : NULL;
    tfdsname_catalog_free(found);
    return result;
}

FUNCTION(split_needs_counts)
{
    const char *expression;
    tfdsname_options *options;
    return PyArg_ParseTuple(args, "zO&", &expression, options_from, &options)
               ? PyBool_FromLong(tfdsname_split_needs_counts(expression, options))
               : NULL;
}

FUNCTION(plan_new)
{
    tfdsname_dataset *dataset;
    const char *expression;
    tfdsname_options *options;
    tfdsname_plan *plan;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&zO&", dataset_from, &dataset, &expression, options_from,
                          &options))
        return NULL;
    WITHOUT_GIL(plan = tfdsname_plan_new(dataset, expression, options, &error));
    return plan_capsule(plan, &error);
}

FUNCTION(plan_describe)
{
    tfdsname_plan *plan;
    if (!PyArg_ParseTuple(args, "O&", plan_from, &plan))
        return NULL;
    return Py_BuildValue("(NNN)", from_count(tfdsname_plan_count(plan)),
                         from_count(tfdsname_plan_examples(plan)),
                         notes_of(tfdsname_plan_warnings(plan)));
}

FUNCTION(plan_row)
{
    tfdsname_plan *plan;
    Py_ssize_t row;
    if (!PyArg_ParseTuple(args, "O&n", plan_from, &plan, &row))
        return NULL;
    size_t i = (size_t)row;
    return Py_BuildValue("(NNNzN)", from_path(tfdsname_plan_path(plan, i)),
                         from_count(tfdsname_plan_skip(plan, i)),
                         from_count(tfdsname_plan_take(plan, i)), tfdsname_plan_split(plan, i),
                         from_count(tfdsname_plan_index(plan, i)));
}

PyMethodDef dataset_functions[] = {
    ENTRY(dataset_open),
    ENTRY(dataset_open_files),
    ENTRY(dataset_describe),
    ENTRY(dataset_digest),
    ENTRY(dataset_choices),
    ENTRY(dataset_warnings),
    ENTRY(dataset_where),
    ENTRY(dataset_lengths_digest),
    ENTRY(dataset_metadata_paths),
    ENTRY(dataset_paths),
    ENTRY(dataset_with_counts),
    ENTRY(dataset_known_counts),
    ENTRY(dataset_with_known_counts),
    ENTRY(dataset_shard),
    ENTRY(dataset_columns),
    ENTRY(dataset_shard_partition),
    ENTRY(split_needs_counts),
    ENTRY(catalog),
    ENTRY(plan_new),
    ENTRY(plan_describe),
    ENTRY(plan_row),
    {0},
};
