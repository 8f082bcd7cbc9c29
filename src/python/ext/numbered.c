/* A plan's examples by number. Each call borrows a reader that no other is using, so threads read
 * side by side, and there is no lock for a fork to leave held. The GIL guards the idle readers. */
#include "examples.h"

typedef struct idle {
    tfdsname_reader *reader;
    struct idle *next;
} idle;

typedef struct {
    PyObject ob_base;
    PyObject *plan_capsule, *options_capsule; /* they own the next two */
    tfdsname_plan *plan;
    tfdsname_options *options;
    example_makers makers;
    Py_ssize_t length;
    idle *readers; /* the last used first */
} numbered;

static idle *borrow(numbered *self)
{
    idle *one = self->readers;
    if (one) {
        self->readers = one->next;
        return one;
    }
    if (!(one = PyMem_Malloc(sizeof *one))) {
        PyErr_NoMemory();
        return NULL;
    }
    tfdsname_error *error = NULL;
    if ((one->reader = interruptible(tfdsname_reader_new(self->plan, self->options, &error))))
        return one;
    PyMem_Free(one);
    raise_error(&error);
    return NULL;
}

static void give_back(numbered *self, idle *one)
{
    one->next = self->readers;
    self->readers = one;
}

static PyObject *numbered_item(PyObject *object, Py_ssize_t number)
{
    numbered *self = (numbered *)object;
    if (number < 0 || number >= self->length)
        return PyErr_Format(PyExc_IndexError, "the index is out of range for %zd examples",
                            self->length);
    /* A consumer such as map() runs no bytecode, and so no signal handler. */
    idle *lent = PyErr_CheckSignals() < 0 ? NULL : borrow(self);
    if (!lent)
        return NULL;
    example one;
    tfdsname_error *error = NULL;
    bool is_read;
    WITHOUT_GIL(is_read = tfdsname_reader_seek(lent->reader, (uint64_t)number, &error) &&
                          tfdsname_reader_next(lent->reader, &one.bytes, &one.length, &error) > 0);
    PyObject *result = is_read && !PyErr_Occurred()
                           ? from_example(&self->makers, lent->reader, one, (uint64_t)number)
                           : raise_error(&error);
    give_back(self, lent);
    return completed(&self->makers, result, 0, (uint64_t)number);
}

static PyObject *numbered_subscript(PyObject *object, PyObject *key)
{
    if (PySlice_Check(key))
        return PyObject_CallMethod(object, "_slice", "O", key);
    Py_ssize_t number = PyNumber_AsSsize_t(key, PyExc_IndexError);
    if (number == -1 && PyErr_Occurred())
        return NULL;
    return numbered_item(object, number < 0 ? number + ((numbered *)object)->length : number);
}

static Py_ssize_t numbered_length(PyObject *object)
{
    return ((numbered *)object)->length;
}

static void numbered_free(PyObject *object)
{
    numbered *self = (numbered *)object;
    PyTypeObject *type = Py_TYPE(object);
    while (self->readers) {
        idle *one = borrow(self);
        tfdsname_reader_free(one->reader);
        PyMem_Free(one);
    }
    Py_XDECREF(self->plan_capsule);
    Py_XDECREF(self->options_capsule);
    makers_clear(&self->makers);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

static bool start(numbered *self)
{
    uint64_t examples = tfdsname_plan_examples(self->plan);
    if (examples > PY_SSIZE_T_MAX) {
        PyErr_SetString(PyExc_OverflowError, "there are more examples than a sequence can have");
        return false;
    }
    self->length = (Py_ssize_t)examples;
    /* The first reader is made now, so that a format which has none is refused at once. */
    idle *first = borrow(self);
    if (first)
        give_back(self, first);
    return first != NULL;
}

static PyObject *numbered_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *plan;
    PyObject *options;
    PyObject *complete = NULL;
    numbered *self = PyArg_ParseTuple(args, "OO|O", &plan, &options, &complete)
                         ? (numbered *)PyType_GenericAlloc(type, 0)
                         : NULL;
    if (!self)
        return NULL;
    self->plan_capsule = Py_NewRef(plan);
    self->options_capsule = Py_NewRef(options);
    makers_start(&self->makers, complete);
    if (plan_from(plan, &self->plan) && options_from(options, &self->options) && start(self))
        return (PyObject *)self;
    Py_DECREF(self);
    return NULL;
}

static PyType_Slot slots[] = {
    {Py_tp_new, numbered_new},
    {Py_tp_dealloc, numbered_free},
    {Py_mp_length, numbered_length},
    {Py_mp_subscript, numbered_subscript},
    {0},
};

PyType_Spec numbered_type = {"tfdsname._core.Numbered", sizeof(numbered), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
