/* An extension that uses a plan made in Python, through its own link to libtfdsname. */
#define Py_LIMITED_API 0x030a0000
#include <tfdsname_python.h>

static PyObject *count_examples(PyObject *Py_UNUSED(module), PyObject *object)
{
    PyObject *owner;
    const tfdsname_plan *plan = tfdsname_python_handle(object, "plan", &owner);
    if (!plan)
        return NULL;
    uint64_t examples = 0;
    PyThreadState *saved = PyEval_SaveThread();
    for (size_t i = 0; i < tfdsname_plan_count(plan); i++)
        examples += tfdsname_plan_take(plan, i);
    PyEval_RestoreThread(saved);
    Py_DECREF(owner);
    return PyLong_FromUnsignedLongLong(examples);
}

static PyMethodDef functions[] = {{"count_examples", count_examples, METH_O, NULL}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "native_loader",
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit_native_loader(void);

PyMODINIT_FUNC PyInit_native_loader(void)
{
    return PyModuleDef_Init(&definition);
}
