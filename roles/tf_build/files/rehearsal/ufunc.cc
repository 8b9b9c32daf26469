// Before 2.4, TensorFlow's bfloat16 gives NumPy loops of this type. NumPy 1.19 made their sizes const.
#include <Python.h>

#include <numpy/arrayobject.h>
#include <numpy/ufuncobject.h>

void Loop(char** arguments, npy_intp* sizes, npy_intp* steps, void* data) {}

PyUFuncGenericFunction loop = Loop;
