/* The iterator over a walk's examples. The library reads ahead on its own threads, so this lets go
 * of the GIL only to wait for them. One thread at a time is inside it. */
#include "examples.h"

#include <pthread.h>

typedef struct {
    PyObject ob_base;
    PyObject *options;       /* the reader borrows their storage */
    PyObject *takers;        /* for each source, None or a function that gives its next example */
    PyObject *names;         /* of the sources, or None to give the examples alone */
    PyObject *blame;         /* makes an error name the position and file */
    tfdsname_reader *reader; /* NULL once it is closed */
    example_makers makers;
    example held; /* it was read, and not yet given */
    bool is_holding;
    PyThread_type_lock lock;
    unsigned long owner;  /* the thread that has the lock, or 0, */
    unsigned owner_forks; /* and the forks that had led to its process */
} mix_reader;

static unsigned forks;

static void count_fork(void)
{
    forks++;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

static bool enter(mix_reader *self)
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

static void leave(mix_reader *self)
{
    self->owner = 0;
    PyThread_release_lock(self->lock);
}

static bool hold_next(mix_reader *self)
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

static void raise_blamed(const mix_reader *self, const tfdsname_walk *walk)
{
    PyObject *blamed = PyObject_CallFunction(self->blame, "NK", take_exception(),
                                             (unsigned long long)tfdsname_walk_position(walk));
    if (blamed)
        PyErr_SetObject((PyObject *)Py_TYPE(blamed), blamed);
    Py_XDECREF(blamed);
}

static PyObject *make_held(mix_reader *self)
{
    const tfdsname_walk *walk = tfdsname_reader_walk(self->reader);
    Py_ssize_t source = (Py_ssize_t)tfdsname_walk_source(walk);
    PyObject *taker = PyTuple_GetItem(self->takers, source);
    if (!taker)
        return NULL;
    PyObject *made = taker == Py_None ? from_example(&self->makers, self->reader, self->held,
                                                     tfdsname_walk_example(walk))
                                      : PyObject_CallNoArgs(taker);
    if (!made && taker == Py_None && PyErr_ExceptionMatches(PyExc_ValueError))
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
    mix_reader *self = (mix_reader *)object;
    /* A consumer such as list() runs no bytecode, and so no signal handler. */
    if (PyErr_CheckSignals() < 0 || !enter(self))
        return NULL;
    PyObject *made = NULL;
    if (!self->reader)
        raise_error(&(tfdsname_error *){
            tfdsname_error_new(TFDSNAME_ERROR_ARGUMENT, "the reader is closed", NULL)});
    else if (self->is_holding || hold_next(self))
        self->is_holding = !(made = make_held(self));
    leave(self);
    return made;
}

/* A thread that reads from a store needs the GIL to finish. */
static void free_reader(mix_reader *self)
{
    tfdsname_reader *reader = self->reader;
    self->reader = NULL;
    WITHOUT_GIL(tfdsname_reader_free(reader));
}

static PyObject *reader_close(PyObject *object, PyObject *Py_UNUSED(args))
{
    mix_reader *self = (mix_reader *)object;
    if (!enter(self))
        return NULL;
    free_reader(self);
    leave(self);
    return Py_NewRef(Py_None);
}

static void reader_free(PyObject *object)
{
    mix_reader *self = (mix_reader *)object;
    PyTypeObject *type = Py_TYPE(object);
    if (PyType_GetFlags(type) & Py_TPFLAGS_HAVE_GC)
        PyObject_GC_UnTrack(object);
    free_reader(self);
    if (self->lock)
        PyThread_free_lock(self->lock);
    makers_clear(&self->makers);
    Py_XDECREF(self->options);
    Py_XDECREF(self->takers);
    Py_XDECREF(self->names);
    Py_XDECREF(self->blame);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

static PyObject *reader_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    tfdsname_walk *walk;
    tfdsname_options *options;
    PyObject *given[5];
    if (!PyArg_ParseTuple(args, "O&OO!OOO", walk_from, &walk, &given[0], &PyTuple_Type, &given[1],
                          &given[2], &given[3], &given[4]) ||
        !options_from(given[0], &options))
        return NULL;
    mix_reader *self = (mix_reader *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    pthread_once(&once, watch_forks);
    self->options = Py_NewRef(given[0]);
    self->takers = Py_NewRef(given[1]);
    self->names = Py_NewRef(given[2]);
    self->blame = Py_NewRef(given[3]);
    self->makers.complete = Py_NewRef(given[4]);
    self->lock = PyThread_allocate_lock();
    tfdsname_error *error = NULL;
    WITHOUT_GIL(self->reader = interruptible(tfdsname_walk_reader_new(walk, options, &error)));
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

PyType_Spec mix_reader_type = {"tfdsname._core.MixReader", sizeof(mix_reader), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
