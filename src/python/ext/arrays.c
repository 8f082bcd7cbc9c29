/* The owner of an array example's memory. memoryview.cast() can't stand in for it, as that knows no
 * float16, complex number, other byte order or empty axis. */
#include "examples.h"

/* Py_buffer, its slot and its flags, which joined the stable ABI in 3.11 as they were in 3.10. */
typedef struct {
    void *buf;
    PyObject *obj;
    Py_ssize_t len, itemsize;
    int readonly, ndim;
    char *format;
    Py_ssize_t *shape, *strides, *suboffsets;
    void *internal;
} buffer;
enum { GET_BUFFER_SLOT = 1, WANTS_FORMAT = 4, WANTS_SHAPE = 8, WANTS_STRIDES = 16 };

typedef struct {
    PyObject ob_base;
    char *bytes;
    Py_ssize_t length, item_size;
    Py_ssize_t *shape; /* and then the strides */
    int axes;
    char format[32];
} array;

/* From NumPy's kind and size to the struct module's code. Times are their 64-bit counts. */
static const struct {
    char kind;
    long size;
    const char *code;
} codes[] = {
    {'b', 1, "?"},  {'i', 1, "b"},  {'i', 2, "h"},   {'i', 4, "i"},   {'i', 8, "q"}, {'u', 1, "B"},
    {'u', 2, "H"},  {'u', 4, "I"},  {'u', 8, "Q"},   {'f', 2, "e"},   {'f', 4, "f"}, {'f', 8, "d"},
    {'f', 16, "g"}, {'c', 8, "Zf"}, {'c', 16, "Zd"}, {'c', 32, "Zg"}, {'m', 8, "q"}, {'M', 8, "q"},
};

/* A memoryview can only be indexed if its format has no mark of byte order. */
static void set_format(array *self, const char *dtype)
{
    const char *order = *dtype != (PY_LITTLE_ENDIAN ? '>' : '<') ? "" : *dtype == '>' ? ">" : "<";
    char kind = dtype[1];
    long size = strtol(dtype + 2, NULL, 10);
    self->item_size = kind == 'U' ? size * 4 : size;
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++) {
        if (codes[i].kind == kind && codes[i].size == size) {
            PyOS_snprintf(self->format, sizeof self->format, "%s%s", order, codes[i].code);
            return;
        }
    }
    const char *code = kind == 'U' ? "w" : kind == 'S' ? "s" : "x";
    PyOS_snprintf(self->format, sizeof self->format, "%s%ld%s", order, size, code);
}

/* Gives whether the shape accounts for exactly the bytes that are there. */
static bool set_shape(array *self, const uint64_t *lengths)
{
    Py_ssize_t stride = self->item_size;
    for (int i = self->axes; i-- > 0;) {
        self->shape[i] = (Py_ssize_t)lengths[i];
        self->shape[self->axes + i] = stride;
        if (lengths[i] > PY_SSIZE_T_MAX || __builtin_mul_overflow(stride, lengths[i], &stride))
            return false;
    }
    return stride == self->length;
}

PyObject *from_array(example_makers *makers, const tfdsname_reader *reader, example one,
                     const char *dtype)
{
    PyObject *type = imported(&makers->array_type, "tfdsname._core", "_Array");
    array *self = type ? (array *)PyType_GenericAlloc((PyTypeObject *)type, 0) : NULL;
    if (!self)
        return NULL;
    const uint64_t *lengths;
    self->axes = (int)tfdsname_reader_shape(reader, &lengths);
    self->length = (Py_ssize_t)one.length;
    self->shape = PyMem_Calloc((size_t)self->axes * 2, sizeof *self->shape);
    self->bytes = PyMem_Malloc(one.length);
    set_format(self, dtype);
    PyObject *view = NULL;
    if (!self->shape || !self->bytes) {
        PyErr_NoMemory();
    } else if (!set_shape(self, lengths)) {
        tfdsname_error *error = tfdsname_error_new(
            TFDSNAME_ERROR_LIMIT, "a memoryview can't have this array's type and shape", NULL);
        raise_error(&error);
    } else {
        if (one.length)
            memcpy(self->bytes, one.bytes, one.length);
        view = PyMemoryView_FromObject((PyObject *)self);
    }
    Py_DECREF(self);
    return view;
}

static int array_export(PyObject *object, buffer *view, int flags)
{
    array *self = (array *)object;
    *view = (buffer){.buf = self->bytes,
                     .obj = Py_NewRef(object),
                     .len = self->length,
                     .itemsize = self->item_size,
                     .ndim = flags & WANTS_SHAPE ? self->axes : 1,
                     .format = flags & WANTS_FORMAT ? self->format : NULL,
                     .shape = flags & WANTS_SHAPE ? self->shape : NULL,
                     .strides = flags & WANTS_STRIDES ? self->shape + self->axes : NULL};
    return 0;
}

static void array_free(PyObject *object)
{
    array *self = (array *)object;
    PyTypeObject *type = Py_TYPE(object);
    PyMem_Free(self->bytes);
    PyMem_Free(self->shape);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyType_Slot slots[] = {{Py_tp_dealloc, array_free}, {GET_BUFFER_SLOT, array_export}, {0}};

PyType_Spec array_type = {"tfdsname._core._Array", sizeof(array), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
