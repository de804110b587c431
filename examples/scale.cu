// The source of all three examples. It calls cuBLAS, so the link has a library to get wrong.
#include <cublas_v2.h>
#include <cuda_runtime.h>

__global__ void scale(float* values, float factor) { values[threadIdx.x] *= factor; }

extern "C" void scale_on_device(float* values, int count, float factor) { scale<<<1, count>>>(values, factor); }

extern "C" int cublas_major() {
  int major = 0;
  cublasGetProperty(MAJOR_VERSION, &major);
  return major;
}
