// Like the libcuda.so that a toolkit has for linking: it needs nothing, and every call returns CUDA_ERROR_STUB_LIBRARY.
int cuInit(void) { return 34; }
int cuDriverGetVersion(void) { return 34; }
int cuDeviceGetCount(void) { return 34; }
