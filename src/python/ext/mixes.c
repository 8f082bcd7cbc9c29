/* Mixes, and walks through them. */
#include "bridge.h"

FUNCTION(mix_parse)
{
    const char *json;
    Py_ssize_t length;
    const char *dir;
    tfdsname_options *options;
    tfdsname_mix *mix;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "y#yO&", &json, &length, &dir, options_from, &options))
        return NULL;
    WITHOUT_GIL(mix = tfdsname_mix_parse(json, (size_t)length, dir, options, &error));
    return mix_capsule(mix, &error);
}

static size_t split_of_row(const tfdsname_mix *mix, size_t source, size_t row)
{
    const tfdsname_dataset *dataset = tfdsname_mix_source_dataset(mix, source);
    const char *name = tfdsname_plan_split(tfdsname_mix_source_plan(mix, source), row);
    size_t split = 0;
    while (strcmp(tfdsname_dataset_split_name(dataset, split), name) != 0)
        split++;
    return split;
}

static PyObject *source_of(const tfdsname_mix *mix, size_t i)
{
    const tfdsname_dataset *dataset = tfdsname_mix_source_dataset(mix, i);
    return Py_BuildValue("(NNNs)", from_text(tfdsname_mix_source_name(mix, i)),
                         from_count(tfdsname_plan_examples(tfdsname_mix_source_plan(mix, i))),
                         from_path(tfdsname_dataset_dir(dataset)),
                         tfdsname_dataset_split_format(dataset, split_of_row(mix, i, 0)));
}

FUNCTION(mix_describe)
{
    tfdsname_mix *mix;
    if (!PyArg_ParseTuple(args, "O&", mix_from, &mix))
        return NULL;
    PyObject *sources = PyList_New(0);
    for (size_t i = 0; sources && i < tfdsname_mix_source_count(mix); i++)
        append(&sources, source_of(mix, i));
    if (!sources)
        return NULL;
    uint64_t seed;
    bool has_seed = tfdsname_mix_seed(mix, &seed);
    return Py_BuildValue(
        "(NNNNN)", sources, has_seed ? PyLong_FromUnsignedLongLong(seed) : Py_NewRef(Py_None),
        from_count(tfdsname_mix_lanes(mix)), PyBool_FromLong(tfdsname_mix_has_passes(mix)),
        notes_of(tfdsname_mix_warnings(mix)));
}

FUNCTION(mix_choices)
{
    tfdsname_mix *mix;
    uint64_t source;
    if (!PyArg_ParseTuple(args, "O&O&", mix_from, &mix, count_from, &source))
        return NULL;
    return choices_of(tfdsname_mix_source_dataset(mix, source));
}

FUNCTION(mix_row)
{
    tfdsname_mix *mix;
    uint64_t source;
    uint64_t row;
    if (!PyArg_ParseTuple(args, "O&O&O&", mix_from, &mix, count_from, &source, count_from, &row))
        return NULL;
    const tfdsname_plan *plan = tfdsname_mix_source_plan(mix, source);
    if (!plan || row >= tfdsname_plan_count(plan))
        return PyErr_Format(PyExc_IndexError, "the mix has no such row");
    const tfdsname_dataset *dataset = tfdsname_mix_source_dataset(mix, source);
    size_t split = split_of_row(mix, source, row);
    uint64_t shard = tfdsname_plan_index(plan, row);
    return Py_BuildValue("(NNNN)", from_path(tfdsname_plan_path(plan, row)),
                         from_count(tfdsname_dataset_shard_examples(dataset, split, shard)),
                         from_count(split), from_count(shard));
}

/* The capsule borrows from the mix, which the caller must keep. */
FUNCTION(mix_dataset)
{
    tfdsname_mix *mix;
    uint64_t source;
    if (!PyArg_ParseTuple(args, "O&O&", mix_from, &mix, count_from, &source))
        return NULL;
    const tfdsname_dataset *dataset = tfdsname_mix_source_dataset(mix, source);
    return dataset ? PyCapsule_New((void *)dataset, CAPSULE_NAME(dataset), NULL)
                   : PyErr_Format(PyExc_IndexError, "the mix has no such source");
}

FUNCTION(mix_drawn)
{
    tfdsname_mix *mix;
    uint64_t source;
    unsigned long long end;
    uint64_t drawn;
    if (!PyArg_ParseTuple(args, "O&O&K", mix_from, &mix, count_from, &source, &end))
        return NULL;
    WITHOUT_GIL(drawn = tfdsname_mix_drawn(mix, source, end));
    return from_count(drawn);
}

FUNCTION(mix_shares)
{
    tfdsname_mix *mix;
    unsigned long long end;
    if (!PyArg_ParseTuple(args, "O&K", mix_from, &mix, &end))
        return NULL;
    double *shares = PyMem_Calloc(tfdsname_mix_source_count(mix), sizeof *shares);
    if (!shares)
        return PyErr_NoMemory();
    WITHOUT_GIL(tfdsname_mix_shares(mix, end, shares));
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < tfdsname_mix_source_count(mix); i++)
        append(&list, PyFloat_FromDouble(shares[i]));
    PyMem_Free(shares);
    return list;
}

/* The first of a source's rows that are excluded last or never. */
FUNCTION(mix_lasting_row)
{
    tfdsname_mix *mix;
    uint64_t source;
    if (!PyArg_ParseTuple(args, "O&O&", mix_from, &mix, count_from, &source))
        return NULL;
    size_t best = 0;
    for (size_t row = 1; tfdsname_mix_excluded_from(mix, source, best) != TFDSNAME_UNKNOWN &&
                         row < tfdsname_plan_count(tfdsname_mix_source_plan(mix, source));
         row++) {
        if (tfdsname_mix_excluded_from(mix, source, row) >
            tfdsname_mix_excluded_from(mix, source, best))
            best = row;
    }
    return from_count(best);
}

FUNCTION(mix_excluding_phase)
{
    tfdsname_mix *mix;
    uint64_t source, row, position;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", mix_from, &mix, count_from, &source, count_from, &row,
                          count_from, &position))
        return NULL;
    char *phase = tfdsname_mix_excluding_phase(mix, source, row, position);
    return phase ? from_result(phase, from_text, NULL) : Py_NewRef(Py_None);
}

FUNCTION(mix_digests)
{
    tfdsname_mix *mix;
    uint64_t position;
    return PyArg_ParseTuple(args, "O&O&", mix_from, &mix, count_from, &position)
               ? from_result(tfdsname_mix_digests(mix, position), from_text, NULL)
               : NULL;
}

FUNCTION(mix_continues)
{
    tfdsname_mix *mix;
    uint64_t position;
    const char *digests;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&O&s", mix_from, &mix, count_from, &position, &digests))
        return NULL;
    return none_or_raise(tfdsname_mix_continues(mix, position, digests, &error), &error);
}

/* The caller has held both positions to 64 bits. */
FUNCTION(walk_new)
{
    tfdsname_mix *mix;
    unsigned long long start;
    unsigned long long end;
    tfdsname_options *options;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&KKO&", mix_from, &mix, &start, &end, options_from, &options))
        return NULL;
    return walk_capsule(tfdsname_walk_new(mix, start, end, options, &error), &error);
}

static PyObject *give_numbers(PyObject *args, bool (*set)(tfdsname_walk *, uint64_t, uint64_t,
                                                          uint64_t, tfdsname_error **))
{
    tfdsname_walk *walk;
    uint64_t numbers[3];
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", walk_from, &walk, count_from, &numbers[0], count_from,
                          &numbers[1], count_from, &numbers[2]))
        return NULL;
    return none_or_raise(set(walk, numbers[0], numbers[1], numbers[2], &error), &error);
}

FUNCTION(walk_deal)
{
    return give_numbers(args, tfdsname_walk_deal);
}

static PyObject *step_of(const tfdsname_walk *walk)
{
    typedef unsigned long long number;
    uint64_t skip;
    uint64_t take;
    number window = tfdsname_walk_window(walk, &skip, &take);
    return Py_BuildValue("(KKKKKKKK)", (number)tfdsname_walk_position(walk),
                         (number)tfdsname_walk_source(walk), (number)tfdsname_walk_epoch(walk),
                         (number)tfdsname_walk_row(walk), (number)tfdsname_walk_example(walk),
                         window, (number)skip, (number)take);
}

/* It keeps the GIL, so threads may share a walk. */
FUNCTION(walk_step_at)
{
    tfdsname_walk *walk;
    uint64_t position;
    if (!PyArg_ParseTuple(args, "O&O&", walk_from, &walk, count_from, &position))
        return NULL;
    tfdsname_walk_seek(walk, position);
    return tfdsname_walk_next(walk) ? step_of(walk)
                                    : PyErr_Format(PyExc_IndexError, "positions end at 2**63 - 1");
}

FUNCTION(walk_paths)
{
    tfdsname_walk *walk;
    tfdsname_options *options;
    tfdsname_paths *paths;
    tfdsname_error *error = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", walk_from, &walk, options_from, &options))
        return NULL;
    WITHOUT_GIL(paths = tfdsname_walk_paths(walk, options, &error));
    return paths_capsule(paths, &error);
}

PyMethodDef mix_functions[] = {
    ENTRY(mix_parse),           ENTRY(mix_choices),  ENTRY(mix_describe),  ENTRY(mix_row),
    ENTRY(mix_dataset),         ENTRY(mix_drawn),    ENTRY(mix_shares),    ENTRY(mix_lasting_row),
    ENTRY(mix_excluding_phase), ENTRY(mix_digests),  ENTRY(mix_continues), ENTRY(walk_new),
    ENTRY(walk_deal),           ENTRY(walk_step_at), ENTRY(walk_paths),    {0},
};
