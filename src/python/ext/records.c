/* The iterator over a plan's examples. It reads a batch without the GIL, and hands the examples
 * out one by one with it. Only the thread that holds `lock` reads, and meanwhile the batch looks
 * empty to the others, so each example goes to exactly one thread. An example that is more than
 * bytes ends a batch, and is made from the reader's own memory under the lock. */
#include "examples.h"

#include <unistd.h>

/* Small enough to stay in the processor's cache. */
enum { BATCH_BYTES = 128 << 10, BATCH_EXAMPLES = 2048 };

typedef struct {
    example examples[BATCH_EXAMPLES];
    char bytes[BATCH_BYTES];
} batch;

typedef struct {
    PyObject ob_base;
    PyObject *options;       /* the reader borrows their storage */
    tfdsname_reader *reader; /* NULL after the end or a failure */
    tfdsname_error *failure;
    PyThread_type_lock lock;
    pid_t process;  /* that of the threads in take_turn(), */
    size_t threads; /* and their number */
    batch *batch;
    size_t next;
    size_t count;
    example_makers makers;
    example held; /* it follows the batch, and is not plain */
    bool is_holding;
    uint64_t read; /* examples so far */
} records;

/* The example that does not fit ends the batch, and stays in the reader's memory. */
static size_t read_batch(records *self, bool *is_over)
{
    size_t count = 0;
    for (size_t used = 0; count < BATCH_EXAMPLES;) {
        example *one = &self->batch->examples[count];
        *is_over =
            tfdsname_reader_next(self->reader, &one->bytes, &one->length, &self->failure) < 1;
        if (self->failure && tfdsname_error_code(self->failure) == TFDSNAME_ERROR_CANCELLED) {
            /* A signal handler has raised, and the reader can go on later. */
            tfdsname_error_free(self->failure);
            self->failure = NULL;
            *is_over = false;
            break;
        }
        if (*is_over)
            break;
        self->read++;
        if (!is_plain(self->reader) || self->makers.complete) {
            self->held = *one;
            self->is_holding = true;
            break;
        }
        count++;
        if (one->length > BATCH_BYTES - used)
            break;
        if (one->length)
            one->bytes = memcpy(self->batch->bytes + used, one->bytes, one->length);
        used += one->length;
    }
    return count;
}

static void refill(records *self)
{
    size_t count;
    bool is_over = false;
    WITHOUT_GIL(count = read_batch(self, &is_over));
    self->next = 0;
    self->count = count;
    if (is_over) {
        tfdsname_reader_free(self->reader);
        self->reader = NULL;
    }
}

/* Refills the batch, or gives the example that is held. That stays held if making it raises. */
static bool take_turn(records *self, PyObject **made)
{
    if (self->threads && self->process != getpid()) {
        PyErr_SetString(PyExc_RuntimeError, "another thread was reading these records at the fork; "
                                            "call records() in the new process");
        return false;
    }
    self->process = getpid();
    self->threads++;
    if (!PyThread_acquire_lock(self->lock, NOWAIT_LOCK))
        WITHOUT_GIL(PyThread_acquire_lock(self->lock, WAIT_LOCK));
    if (self->next == self->count && self->reader && !self->is_holding)
        refill(self);
    if (self->next == self->count && self->is_holding && !PyErr_Occurred()) {
        *made = from_example(&self->makers, self->reader, self->held, self->read - 1);
        *made = completed(&self->makers, *made, 0, self->read - 1);
        self->is_holding = !*made;
    }
    PyThread_release_lock(self->lock);
    self->threads--;
    return !PyErr_Occurred();
}

/* It is raised at every call, so that damage never looks like the end. */
static PyObject *raise_again(const tfdsname_error *failure)
{
    const char *hint;
    const char *message = tfdsname_error_message_for(failure, TFDSNAME_FOR_PYTHON, &hint);
    tfdsname_error *copy = tfdsname_error_new(tfdsname_error_code(failure), message, hint);
    return raise_error(&copy);
}

static PyObject *records_next(PyObject *object)
{
    records *self = (records *)object;
    while (self->next == self->count) {
        if (!self->reader)
            return self->failure ? raise_again(self->failure) : NULL;
        /* A consumer such as list() runs no bytecode, and so no signal handler. */
        PyObject *made = NULL;
        if (PyErr_CheckSignals() < 0 || !take_turn(self, &made) || made)
            return made;
    }
    const example *one = &self->batch->examples[self->next];
    PyObject *bytes = PyBytes_FromStringAndSize(one->bytes, (Py_ssize_t)one->length);
    self->next += bytes != NULL;
    return bytes;
}

static void records_free(PyObject *object)
{
    records *self = (records *)object;
    PyTypeObject *type = Py_TYPE(object);
    tfdsname_reader_free(self->reader);
    tfdsname_error_free(self->failure);
    if (self->lock)
        PyThread_free_lock(self->lock);
    PyMem_Free(self->batch);
    makers_clear(&self->makers);
    Py_XDECREF(self->options);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *records_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    tfdsname_plan *plan;
    PyObject *capsule;
    tfdsname_options *options;
    PyObject *complete = NULL;
    if (!PyArg_ParseTuple(args, "O&O|O", plan_from, &plan, &capsule, &complete) ||
        !options_from(capsule, &options))
        return NULL;
    records *self = (records *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    tfdsname_error *error = NULL;
    self->options = Py_NewRef(capsule);
    makers_start(&self->makers, complete);
    self->lock = PyThread_allocate_lock();
    self->batch = PyMem_Malloc(sizeof *self->batch);
    self->reader = interruptible(tfdsname_reader_new(plan, options, &error));
    if (self->reader && self->lock && self->batch)
        return (PyObject *)self;
    Py_DECREF(self);
    return error ? raise_error(&error) : PyErr_NoMemory();
}

static PyType_Slot slots[] = {
    {Py_tp_new, records_new},
    {Py_tp_dealloc, records_free},
    {Py_tp_iter, PyObject_SelfIter},
    {Py_tp_iternext, records_next},
    {0},
};

PyType_Spec records_type = {"tfdsname._core.Records", sizeof(records), 0, Py_TPFLAGS_DEFAULT,
                            slots};
