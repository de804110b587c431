// The driver, the runtime and cuBLAS.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <library_types.h>

#include "src/probe/channel.h"
#include "src/probe/steps.h"

// As in cublas_api.h, which comes only with the library itself. The result is a cublasStatus_t.
int cublasGetProperty(libraryPropertyType type, int* value);

static void tell_cuda_version(int version) { tell("version", "%d.%d", version / 1000, version % 1000 / 10); }

// A stub answers these with an error, and writes nothing.
static void describe_driver_error(const Library* driver, int code) {
  const char *name = NULL, *text = NULL;
  if (FIND(driver, cuGetErrorName)) FIND(driver, cuGetErrorName)((CUresult)code, &name);
  if (FIND(driver, cuGetErrorString)) FIND(driver, cuGetErrorString)((CUresult)code, &text);
  if (name) tell("name", "%s", name);
  if (text) tell("text", "%s", text);
}

static void describe_runtime_error(const Library* runtime, int code) {
  if (FIND(runtime, cudaGetErrorName)) tell("name", "%s", FIND(runtime, cudaGetErrorName)((cudaError_t)code));
  if (FIND(runtime, cudaGetErrorString)) tell("text", "%s", FIND(runtime, cudaGetErrorString)((cudaError_t)code));
}

static int count_gpus(Library* driver) {
  int version = 0, count = 0;
  // The version needs no cuInit, and is worth most when that fails.
  if (!prepare_call(driver, SYMBOL_OF(cuDriverGetVersion))) return 0;
  if (PREPARED(driver, cuDriverGetVersion)(&version) == CUDA_SUCCESS) tell_cuda_version(version);
  if (!CALL(driver, cuInit, (0)) || !CALL(driver, cuDeviceGetCount, (&count))) return 0;
  tell("gpus", "%d", count);
  if (count <= 0) check_status(driver, CUDA_ERROR_NO_DEVICE);
  return count;
}

int start_driver(Library* driver, char** words) {
  *driver = (Library){.api = "driver", .describe = describe_driver_error};
  begin_step("driver", "");
  const int count = open_first(driver, words) ? count_gpus(driver) : 0;
  return end_step() ? count : 0;
}

void check_runtime(char** words, bool with_gpu) {
  Library runtime = {.api = "runtime", .describe = describe_runtime_error};
  int version = 0, count = 0;
  begin_step("runtime", "");
  if (open_first(&runtime, words) && prepare_call(&runtime, SYMBOL_OF(cudaRuntimeGetVersion))) {
    // Some releases do not tell their version without a driver.
    if (PREPARED(&runtime, cudaRuntimeGetVersion)(&version) == cudaSuccess) tell_cuda_version(version);
    if (with_gpu) (void)CALL(&runtime, cudaGetDeviceCount, (&count));
  }
  end_step();
}

void check_cublas(char** words) {
  Library cublas = {.api = "cublas"};
  int major = 0, minor = 0, patch = 0;
  begin_step("cublas", "");
  if (open_first(&cublas, words) && CALL(&cublas, cublasGetProperty, (MAJOR_VERSION, &major)) &&
      CALL(&cublas, cublasGetProperty, (MINOR_VERSION, &minor)) &&
      CALL(&cublas, cublasGetProperty, (PATCH_LEVEL, &patch)))
    tell("version", "%d.%d.%d", major, minor, patch);
  end_step();
}
