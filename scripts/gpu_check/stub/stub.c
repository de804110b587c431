// Like the libcuda.so that a toolkit has for linking: it needs nothing, and every call returns CUDA_ERROR_STUB_LIBRARY.
int cuInit(void) { return 34; }
int cuDriverGetVersion(void) { return 34; }
int cuDeviceGetCount(void) { return 34; }
int cuDeviceGet(void) { return 34; }
int cuDevicePrimaryCtxRetain(void) { return 34; }
int cuCtxSetCurrent(void) { return 34; }
int cuModuleLoadData(void) { return 34; }
int cuModuleGetFunction(void) { return 34; }
