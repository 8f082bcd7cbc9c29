/* The iterator over a walk's examples, or a plan's in a store or in tables. The library reads ahead
 * on its own threads, so this lets go of the GIL only to wait. One thread at a time is inside it.
 */
#include "examples.h"

#include <pthread.h>

typedef struct {
    PyObject ob_base;
    PyObject *options;       /* the reader borrows their storage */
    PyObject *loader;        /* of tables, or None */
    PyObject *names;         /* of the sources, or None to give the examples alone */
    PyObject *blame;         /* makes an error name the position and file */
    tfdsname_reader *reader; /* NULL once it is closed */
    example_makers makers;
    example held; /* it was read, and not yet given */
    bool is_holding;
    uint64_t given;            /* examples so far */
    PyObject *rows, *examples; /* a plan's latest rows of a table, and the list of their examples */
    PyThread_type_lock lock;
    unsigned long owner;  /* the thread that has the lock, or 0, */
    unsigned owner_forks; /* and the forks that had led to its process */
} iterator;

static unsigned forks;

static void count_fork(void)
{
    forks++;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

static bool enter(iterator *self)
{
    unsigned long thread = PyThread_get_thread_ident();
    if (self->owner && (self->owner_forks != forks || self->owner == thread)) {
        PyErr_SetString(PyExc_RuntimeError,
                        self->owner_forks == forks
                            ? "this thread is already reading these records"
                            : "another thread was reading these records at the fork; call "
                              "records() in the new process");
        return false;
    }
    if (!PyThread_acquire_lock(self->lock, NOWAIT_LOCK))
        WITHOUT_GIL(PyThread_acquire_lock(self->lock, WAIT_LOCK));
    self->owner = thread;
    self->owner_forks = forks;
    return true;
}

static void leave(iterator *self)
{
    self->owner = 0;
    PyThread_release_lock(self->lock);
}

static bool hold_next(iterator *self)
{
    example *one = &self->held;
    tfdsname_error *error = NULL;
    int got;
    if (tfdsname_reader_ready(self->reader))
        got = tfdsname_reader_next(self->reader, &one->bytes, &one->length, &error);
    else
        WITHOUT_GIL(got = tfdsname_reader_next(self->reader, &one->bytes, &one->length, &error));
    if (got < 0)
        raise_error(&error);
    self->is_holding = got > 0;
    return self->is_holding && !PyErr_Occurred();
}

static void raise_blamed(const iterator *self, const tfdsname_walk *walk)
{
    PyObject *blamed = PyObject_CallFunction(self->blame, "NK", take_exception(),
                                             (unsigned long long)tfdsname_walk_position(walk));
    if (blamed)
        PyErr_SetObject((PyObject *)Py_TYPE(blamed), blamed);
    Py_XDECREF(blamed);
}

/* A plan takes all of some rows in turn, and they convert faster together. */
static PyObject *make_in_turn(iterator *self, PyObject *rows, uint64_t index)
{
    if (rows != self->rows) {
        Py_CLEAR(self->rows);
        Py_CLEAR(self->examples);
        if (!(self->examples = PyObject_CallMethod(rows, "examples", NULL)))
            return NULL;
        self->rows = Py_NewRef(rows);
    }
    return Py_XNewRef(PyList_GetItem(self->examples, (Py_ssize_t)index));
}

static PyObject *make_held(iterator *self)
{
    const tfdsname_walk *walk = tfdsname_reader_walk(self->reader);
    uint64_t index;
    PyObject *rows = tfdsname_reader_rows(self->reader, &index);
    if (!walk)
        return rows ? make_in_turn(self, rows, index)
                    : completed(&self->makers,
                                from_example(&self->makers, self->reader, self->held, self->given),
                                0, self->given);
    Py_ssize_t source = (Py_ssize_t)tfdsname_walk_source(walk);
    PyObject *made =
        rows ? PyObject_CallMethod(rows, "example", "K", (unsigned long long)index)
             : from_example(&self->makers, self->reader, self->held, tfdsname_walk_example(walk));
    if (!made && PyErr_ExceptionMatches(PyExc_ValueError))
        raise_blamed(self, walk);
    made = completed(&self->makers, made, (size_t)source, tfdsname_walk_row(walk));
    if (!made || self->names == Py_None)
        return made;
    return Py_BuildValue("(KON)", (unsigned long long)tfdsname_walk_position(walk),
                         PyTuple_GetItem(self->names, source), made);
}

/* An example stays held if making it raises, so none is ever passed over. */
static PyObject *reader_next(PyObject *object)
{
    iterator *self = (iterator *)object;
    /* A consumer such as list() runs no bytecode, and so no signal handler. */
    if (PyErr_CheckSignals() < 0 || !enter(self))
        return NULL;
    PyObject *made = NULL;
    if (!self->reader)
        raise_error(&(tfdsname_error *){
            tfdsname_error_new(TFDSNAME_ERROR_ARGUMENT, "the reader is closed", NULL)});
    else if (self->is_holding || hold_next(self))
        self->is_holding = !(made = make_held(self));
    self->given += made != NULL;
    leave(self);
    return made;
}

/* A thread that reads from a store needs the GIL to finish. */
static void free_reader(iterator *self)
{
    tfdsname_reader *reader = self->reader;
    self->reader = NULL;
    WITHOUT_GIL(tfdsname_reader_free(reader));
    Py_CLEAR(self->rows);
    Py_CLEAR(self->examples);
    Py_CLEAR(self->loader);
}

static PyObject *reader_close(PyObject *object, PyObject *Py_UNUSED(args))
{
    iterator *self = (iterator *)object;
    if (!enter(self))
        return NULL;
    free_reader(self);
    leave(self);
    return Py_NewRef(Py_None);
}

static void reader_free(PyObject *object)
{
    iterator *self = (iterator *)object;
    PyTypeObject *type = Py_TYPE(object);
    if (PyType_GetFlags(type) & Py_TPFLAGS_HAVE_GC)
        PyObject_GC_UnTrack(object);
    free_reader(self);
    if (self->lock)
        PyThread_free_lock(self->lock);
    makers_clear(&self->makers);
    Py_XDECREF(self->options);
    Py_XDECREF(self->names);
    Py_XDECREF(self->blame);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

static PyObject *reader_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    tfdsname_walk *walk = NULL;
    tfdsname_plan *plan = NULL;
    tfdsname_options *options;
    PyObject *order;
    PyObject *given[5] = {[3] = Py_None, [4] = Py_None};
    if (!PyArg_ParseTuple(args, "OOOO|OO", &order, &given[0], &given[1], &given[2], &given[3],
                          &given[4]) ||
        !(PyCapsule_IsValid(order, CAPSULE_NAME(plan)) ? plan_from(order, &plan)
                                                       : walk_from(order, &walk)) ||
        !options_from(given[0], &options))
        return NULL;
    iterator *self = (iterator *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    pthread_once(&once, watch_forks);
    self->options = Py_NewRef(given[0]);
    self->loader = Py_NewRef(given[1]);
    makers_start(&self->makers, given[2]);
    self->names = Py_NewRef(given[3]);
    self->blame = Py_NewRef(given[4]);
    if (self->loader != Py_None)
        set_loader(options, self->loader);
    self->lock = PyThread_allocate_lock();
    tfdsname_error *error = NULL;
    WITHOUT_GIL(self->reader = interruptible(walk ? tfdsname_walk_reader_new(walk, options, &error)
                                                  : tfdsname_reader_new(plan, options, &error)));
    if (self->reader && self->lock && !PyErr_Occurred())
        return (PyObject *)self;
    Py_DECREF(self);
    return error || PyErr_Occurred() ? raise_error(&error) : PyErr_NoMemory();
}

static PyMethodDef methods[] = {{"close", reader_close, METH_NOARGS, NULL}, {0}};

static PyType_Slot slots[] = {
    {Py_tp_new, reader_new},       {Py_tp_dealloc, reader_free}, {Py_tp_iter, PyObject_SelfIter},
    {Py_tp_iternext, reader_next}, {Py_tp_methods, methods},     {0},
};

PyType_Spec reader_type = {"tfdsname._core.Reader", sizeof(iterator), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
