// A forward convolution through cuDNN's descriptor API, which is the same in releases 7, 8 and 9.
// Memory comes from the driver API, so no libcudart is needed. cuDNN's own static runtime works in the current context.
#include <cuda.h>
#include <cudnn.h>
#include <stdio.h>
#include <string.h>

#include "src/probe/channel.h"
#include "src/probe/problem.h"
#include "src/probe/steps.h"

typedef struct {
  Library* driver;
  Library* cudnn;
  cudnnHandle_t handle;
  cudnnTensorDescriptor_t input, output;
  cudnnFilterDescriptor_t filter;
  cudnnConvolutionDescriptor_t convolution;
  cudnnConvolutionFwdAlgo_t algorithm;
  size_t workspace_size;
  CUdeviceptr x, w, y, workspace;
} Work;

static bool describe_tensor(Library* cudnn, cudnnTensorDescriptor_t* tensor, Shape shape) {
  return CALL(cudnn, cudnnCreateTensorDescriptor, (tensor)) &&
         CALL(cudnn, cudnnSetTensor4dDescriptor,
              (*tensor, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, shape.n, shape.c, shape.h, shape.w));
}

static bool describe_problem(Work* work, const Problem* problem) {
  Library* cudnn = work->cudnn;
  const Shape filter = problem->filter;
  Shape out = {0};
  if (!describe_tensor(cudnn, &work->input, problem->input) ||
      !CALL(cudnn, cudnnCreateFilterDescriptor, (&work->filter)) ||
      !CALL(cudnn, cudnnSetFilter4dDescriptor,
            (work->filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, filter.n, filter.c, filter.h, filter.w)) ||
      !CALL(cudnn, cudnnCreateConvolutionDescriptor, (&work->convolution)) ||
      !CALL(cudnn, cudnnSetConvolution2dDescriptor,
            (work->convolution, problem->pad_h, problem->pad_w, problem->stride_h, problem->stride_w, 1, 1,
             CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT)) ||
      !CALL(cudnn, cudnnGetConvolution2dForwardOutputDim,
            (work->convolution, work->input, work->filter, &out.n, &out.c, &out.h, &out.w)))
    return false;
  const Shape right = problem->output;
  if (memcmp(&out, &right, sizeof out) == 0) return describe_tensor(cudnn, &work->output, out);
  tell("text", "the output's shape is %dx%dx%dx%d, and should be %dx%dx%dx%d", out.n, out.c, out.h, out.w, right.n,
       right.c, right.h, right.w);
  return fail("shape");
}

static bool destroy_descriptors(const Work* work) {
  Library* cudnn = work->cudnn;
  return CALL(cudnn, cudnnDestroyConvolutionDescriptor, (work->convolution)) &&
         CALL(cudnn, cudnnDestroyFilterDescriptor, (work->filter)) &&
         CALL(cudnn, cudnnDestroyTensorDescriptor, (work->output)) &&
         CALL(cudnn, cudnnDestroyTensorDescriptor, (work->input));
}

bool check_descriptors(Library* cudnn) {
  Work work = {.cudnn = cudnn};
  begin_step("descriptors", "");
  if (describe_problem(&work, seeded_problem())) destroy_descriptors(&work);
  return end_step();
}

// cuDNN's first choice among the algorithms that only multiply and add. FFT and Winograd round.
// The implicit GEMM takes any problem, so it stands behind them.
static bool choose_algorithm(Work* work) {
  static const char* const names[] = {"implicit GEMM", "implicit precomputed GEMM", "GEMM", "direct"};
  Library* cudnn = work->cudnn;
  cudnnConvolutionFwdAlgoPerf_t ranked[2 * CUDNN_CONVOLUTION_FWD_ALGO_COUNT];
  int count = 0;
  if (!CALL(cudnn, cudnnGetConvolutionForwardAlgorithm_v7,
            (work->handle, work->input, work->filter, work->convolution, work->output, CUDNN_CONVOLUTION_FWD_ALGO_COUNT,
             &count, ranked)) ||
      !prepare_call(cudnn, SYMBOL_OF(cudnnGetConvolutionForwardWorkspaceSize)))
    return false;
  if (count < 0 || count > CUDNN_CONVOLUTION_FWD_ALGO_COUNT) count = 0;
  ranked[count] = (cudnnConvolutionFwdAlgoPerf_t){.algo = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM};
  cudnnStatus_t status = CUDNN_STATUS_NOT_SUPPORTED;
  for (int index = 0; index <= count && status != CUDNN_STATUS_SUCCESS; ++index) {
    const cudnnConvolutionFwdAlgoPerf_t* choice = &ranked[index];
    if (choice->status != CUDNN_STATUS_SUCCESS || (unsigned)choice->algo > CUDNN_CONVOLUTION_FWD_ALGO_DIRECT) continue;
    work->algorithm = choice->algo;
    status = PREPARED(cudnn, cudnnGetConvolutionForwardWorkspaceSize)(work->handle, work->input, work->filter,
                                                                      work->convolution, work->output, work->algorithm,
                                                                      &work->workspace_size);
  }
  tell("algorithm", "%s", names[work->algorithm]);
  return check_status(cudnn, (int)status);
}

static bool upload(Library* driver, CUdeviceptr* buffer, const float* values, Shape shape) {
  const size_t size = count_of(shape) * sizeof(float);
  return CALL(driver, cuMemAlloc, (buffer, size)) && CALL(driver, cuMemcpyHtoD, (*buffer, values, size));
}

static bool compute(Work* work, const Problem* problem) {
  static float result[most_values];
  const float alpha = 1, beta = 0;
  Library *driver = work->driver, *cudnn = work->cudnn;
  // No right answer has a fraction, so a value that is never written cannot pass.
  for (size_t index = 0; index < most_values; ++index) result[index] = -9999.5F;
  return upload(driver, &work->x, problem->x, problem->input) &&
         upload(driver, &work->w, problem->w, problem->filter) && upload(driver, &work->y, result, problem->output) &&
         (work->workspace_size == 0 || CALL(driver, cuMemAlloc, (&work->workspace, work->workspace_size))) &&
         CALL(driver, cuCtxSynchronize, ()) &&  // A copy from pageable memory may still be under way.
         CALL(cudnn, cudnnConvolutionForward,
              (work->handle, &alpha, work->input, (void*)work->x, work->filter, (void*)work->w, work->convolution,
               work->algorithm, (void*)work->workspace, work->workspace_size, &beta, work->output, (void*)work->y)) &&
         CALL(driver, cuCtxSynchronize, ()) &&
         CALL(driver, cuMemcpyDtoH, (result, work->y, count_of(problem->output) * sizeof(float))) &&
         check_result(problem, result);
}

static bool free_buffers(const Work* work) {
  const CUdeviceptr buffers[] = {work->x, work->w, work->y, work->workspace};
  for (size_t index = 0; index < sizeof buffers / sizeof *buffers; ++index)
    if (buffers[index] && !CALL(work->driver, cuMemFree, (buffers[index]))) return false;
  return true;
}

static bool solve(Work work, const Problem* problem) {
  tell("problem", "%s", problem->name);
  return describe_problem(&work, problem) && choose_algorithm(&work) && compute(&work, problem) &&
         free_buffers(&work) && destroy_descriptors(&work);
}

static bool identify_gpu(Library* driver, int ordinal, CUdevice* device) {
  char name[256] = "";
  int major = 0, minor = 0;
  if (!CALL(driver, cuDeviceGet, (device, ordinal)) ||
      !CALL(driver, cuDeviceGetName, (name, sizeof name - 1, *device)) ||
      !CALL(driver, cuDeviceGetAttribute, (&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, *device)) ||
      !CALL(driver, cuDeviceGetAttribute, (&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, *device)))
    return false;
  tell("model", "%s", name);
  tell("sm", "%d", major * 10 + minor);
  return true;
}

// Drivers before CUDA 11 have only the name without _v2.
static void release_context(const Library* driver, CUdevice device) {
  __typeof__(&cuDevicePrimaryCtxRelease) release = FIND(driver, cuDevicePrimaryCtxRelease);
  if (!release) release = (__typeof__(release))find_function(driver, "cuDevicePrimaryCtxRelease");
  if (release) release(device);
}

void convolve_on_gpu(Library* driver, Library* cudnn, int ordinal) {
  char subject[16];
  snprintf(subject, sizeof subject, "%d", ordinal);
  begin_step("convolution", subject);
  Work work = {.driver = driver, .cudnn = cudnn};
  CUdevice device = 0;
  CUcontext context = NULL;
  // After a failure nothing is cleaned up: the next call might crash, and hide it.
  if (identify_gpu(driver, ordinal, &device) && CALL(driver, cuDevicePrimaryCtxRetain, (&context, device)) &&
      CALL(driver, cuCtxSetCurrent, (context)) && CALL(cudnn, cudnnCreate, (&work.handle)) &&
      solve(work, known_problem()) && solve(work, seeded_problem()) && CALL(cudnn, cudnnDestroy, (work.handle)) &&
      CALL(driver, cuCtxSetCurrent, (NULL))) {
    tell("call", "cuDevicePrimaryCtxRelease");
    release_context(driver, device);
    tell("right", "%zu", count_of(known_problem()->output) + count_of(seeded_problem()->output));
  }
  end_step();
}
