#include <Python.h>

extern "C" int cublas_major();

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "scale"};

PyMODINIT_FUNC PyInit_scale() {
  PyObject* module = PyModule_Create(&definition);
  if (module) PyModule_AddIntConstant(module, "cublas_major", cublas_major());
  return module;
}
