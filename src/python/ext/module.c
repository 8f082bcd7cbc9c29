#include "bridge.h"

static int fill(PyObject *module)
{
    PyMethodDef *tables[] = {name_functions,    shard_functions, option_functions,
                             dataset_functions, check_functions, storage_functions,
                             mix_functions,     file_functions,  arrow_functions};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        if (PyModule_AddFunctions(module, tables[i]) < 0)
            return -1;
    }
    PyType_Spec *specs[] = {&records_type, &numbered_type, &array_type, &reader_type};
    for (size_t i = 0; i < sizeof specs / sizeof *specs; i++) {
        PyObject *type = PyType_FromSpec(specs[i]);
        int added = type ? PyModule_AddType(module, (PyTypeObject *)type) : -1;
        Py_XDECREF(type);
        if (added < 0)
            return -1;
    }
    if (PyModule_AddStringConstant(module, "VERSION", tfdsname_version()) < 0)
        return -1;
    if (PyModule_AddIntConstant(module, "PATTERN_MAX", TFDSNAME_PATTERN_MAX) < 0)
        return -1;
    return PyModule_AddStringConstant(module, "DEFAULT_TEMPLATE", TFDSNAME_DEFAULT_TEMPLATE);
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, fill}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tfdsname._core",
                                 .m_slots = slots};

PyMODINIT_FUNC PyInit__core(void); /* NOLINT(bugprone-reserved-identifier): Python's choice */

PyMODINIT_FUNC PyInit__core(void)
{
    return PyModuleDef_Init(&definition);
}
