/* For C and C++ extensions: the handles inside tfdsname's Python objects. See tfdsname-python(7).
 */
#ifndef TFDSNAME_PYTHON_H
#define TFDSNAME_PYTHON_H

#include <Python.h>
#include <tfdsname/tfdsname.h>

/*
 * Returns the handle of `object`, whose `kind` is "reference", "template", "pattern", "dataset",
 * "plan" or "mix". It stays valid, with or without the GIL, until you release the new reference in
 * `*owner`. Otherwise raises TypeError and returns NULL. That includes an object from another
 * release than the libtfdsname you linked, as the two may lay out their handles differently.
 */
static inline const void *tfdsname_python_handle(PyObject *object, const char *kind,
                                                 PyObject **owner)
{
    char name[64];
    PyOS_snprintf(name, sizeof name, "tfdsname-%s.%s", tfdsname_version(), kind);
    *owner = PyObject_GetAttrString(object, "capsule");
    if (*owner && PyCapsule_IsValid(*owner, name))
        return PyCapsule_GetPointer(*owner, name);
    Py_CLEAR(*owner);
    PyErr_Clear();
    PyErr_Format(PyExc_TypeError, "expected a %s of tfdsname %s, not %R", kind, tfdsname_version(),
                 object);
    return NULL;
}

#endif
