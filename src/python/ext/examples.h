/* A reader's examples as Python objects. */
#ifndef PYTHON_EXAMPLES_H
#define PYTHON_EXAMPLES_H

#include "bridge.h"

typedef struct {
    const void *bytes;
    size_t length;
} example;

/* Whether the example that was just read is only its bytes. */
static inline bool is_plain(const tfdsname_reader *reader)
{
    return !tfdsname_reader_part_count(reader) && !tfdsname_reader_dtype(reader);
}

/* What it takes to make the others. Each is imported when it is first needed. */
typedef struct {
    PyObject *decode; /* of an MDS column */
    PyObject *array_type;
    PyObject *complete; /* gives an example its last form; it may be NULL */
} example_makers;

/* Gives `*maker`, borrowed, once it holds that attribute of that module. */
PyObject *imported(PyObject **maker, const char *module_name, const char *name);
/* `complete` may be NULL or None. Its `decode_column`, if it has one, decodes MDS columns. */
void makers_start(example_makers *makers, PyObject *complete);
void makers_clear(example_makers *makers);

/* A copy of the example that was just read, which is the plan's of that `number`: bytes, a dict, a
 * list or a memoryview. It may run Python code, and so other threads. */
PyObject *from_example(example_makers *makers, const tfdsname_reader *reader, example one,
                       uint64_t number);

/* The same for an example that has a dtype, or for one of its parts, which have its shape. */
PyObject *from_array(example_makers *makers, const tfdsname_reader *reader, example one,
                     const char *dtype);

/* The same for one that has parts, if they are the fields of a row. */
bool is_csv_row(const tfdsname_reader *reader);
PyObject *from_csv_row(const tfdsname_reader *reader, uint64_t number);

/* Takes over an example, which may be NULL, and gives `complete(made, source, place)`. */
PyObject *completed(const example_makers *makers, PyObject *made, size_t source, uint64_t place);

#endif
