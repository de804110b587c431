// cuDNN and its parts. From release 8 on, libcudnn.so is a shim that opens a part at the first call that needs it.
// Each part is reached through such a call, so that the copy is the one that the shim's own search finds.
#include <cudnn.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/probe/channel.h"
#include "src/probe/steps.h"

typedef struct {
  int major;
  bool required;  // By a forward convolution.
  const char* stem;
  const char* check;    // The call that loads it and compares its release with the others'. NULL for an engine.
  const char* version;  // The variable that holds its release, if it has one.
} Part;

static const Part parts[] = {
    {8, true, "libcudnn_ops_infer", "cudnnOpsInferVersionCheck", "cudnn_ops_infer_version"},
    {8, true, "libcudnn_cnn_infer", "cudnnCnnInferVersionCheck", "cudnn_cnn_infer_version"},
    {8, false, "libcudnn_ops_train", "cudnnOpsTrainVersionCheck", "cudnn_ops_train_version"},
    {8, false, "libcudnn_cnn_train", "cudnnCnnTrainVersionCheck", NULL},
    {8, false, "libcudnn_adv_infer", "cudnnAdvInferVersionCheck", "cudnn_adv_infer_version"},
    {8, false, "libcudnn_adv_train", "cudnnAdvTrainVersionCheck", NULL},
    {9, true, "libcudnn_graph", "cudnnGraphVersionCheck", "cudnn_graph_version"},
    {9, true, "libcudnn_ops", "cudnnOpsVersionCheck", "cudnn_ops_infer_version"},
    {9, true, "libcudnn_cnn", "cudnnCnnVersionCheck", NULL},
    {9, true, "libcudnn_engines_precompiled", NULL, NULL},
    {9, true, "libcudnn_engines_runtime_compiled", NULL, NULL},
    {9, true, "libcudnn_heuristic", NULL, NULL},
    {9, false, "libcudnn_adv", "cudnnAdvVersionCheck", "cudnn_adv_infer_version"},
    // Only later releases have these. They are shown if cuDNN has loaded them.
    {9, false, "libcudnn_engines_tensor_ir", NULL, NULL},
    {9, false, "libcudnn_ext", NULL, NULL},
};
enum { part_count = sizeof parts / sizeof *parts };

static void describe_cudnn_error(const Library* cudnn, int code) {
  if (FIND(cudnn, cudnnGetErrorString)) tell("name", "%s", FIND(cudnn, cudnnGetErrorString)((cudnnStatus_t)code));
  char text[1024] = "";
  if (FIND(cudnn, cudnnGetLastErrorString)) FIND(cudnn, cudnnGetLastErrorString)(text, sizeof text - 1);
  tell("text", "%s", text);
}

static int tell_release(Library* cudnn) {
  if (!prepare_call(cudnn, SYMBOL_OF(cudnnGetVersion))) return 0;
  const size_t version = PREPARED(cudnn, cudnnGetVersion)();
  const size_t unit = version >= 90000 ? 10000 : 1000;
  tell("version", "%zu.%zu.%zu", version / unit, version % unit / 100, version % 100);
  if (FIND(cudnn, cudnnGetCudartVersion)) tell("cuda", "%zu", FIND(cudnn, cudnnGetCudartVersion)() / 1000);
  return (int)(version / unit);
}

// cuDNN 9 opens its engines when the first backend descriptor is finalized, and that needs no GPU.
static int load_engines(Library* cudnn) {
  const cudnnPointwiseMode_t mode = CUDNN_POINTWISE_ADD;
  const cudnnDataType_t type = CUDNN_DATA_FLOAT;
  cudnnBackendDescriptor_t sum = NULL;
  if (!CALL(cudnn, cudnnBackendCreateDescriptor, (CUDNN_BACKEND_POINTWISE_DESCRIPTOR, &sum)) ||
      !CALL(cudnn, cudnnBackendSetAttribute, (sum, CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, 1, &mode)) ||
      !CALL(cudnn, cudnnBackendSetAttribute, (sum, CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, 1, &type)) ||
      !prepare_call(cudnn, SYMBOL_OF(cudnnBackendFinalize)))
    return 0;
  const cudnnStatus_t status = PREPARED(cudnn, cudnnBackendFinalize)(sum);
  if (status == CUDNN_STATUS_SUCCESS) (void)CALL(cudnn, cudnnBackendDestroyDescriptor, (sum));
  return (int)status;
}

static void tell_part(const Part* part) {
  const char* path = mapped_file(part->stem);
  if (!path) {
    // A check call that passes is proof enough: the part may be linked in, or have been renamed for a wheel.
    if (!part->check && !step_has_failed()) fail("absent");
    return;
  }
  tell("path", "%s", path);
  void* handle = part->version ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  const unsigned* release = handle ? dlsym(handle, part->version) : NULL;
  if (release) tell("version", "%u.%u.%u", *release >> 16U, (*release >> 8U) & 0xFFU, *release & 0xFFU);
}

static bool check_part(Library* cudnn, const Part* part) {
  char name[96];
  snprintf(name, sizeof name, "%s.so.%d", part->stem, part->major);
  begin_step(part->required ? "part" : "optional-part", name);
  if (part->check && prepare_call(cudnn, part->check))
    check_status(cudnn, (int)PREPARED(cudnn, cudnnOpsVersionCheck)());
  tell_part(part);
  return end_step();
}

// Returns whether a convolution is worth trying.
static bool check_engines(Library* cudnn) {
  begin_step("engines", "");
  const int status = load_engines(cudnn);
  // A part that did not load is named by its own step, below. Some releases also look for parts that they do not ship.
  if (status != CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED) check_status(cudnn, status);
  if (status == CUDNN_STATUS_SUCCESS) tell("content", "yes");
  if (!end_step()) return false;
  const char* config = getenv("CUDNN_LIB_CONFIG");
  const bool jit_only = config && strcmp(config, "GRAPH_JIT_ONLY") == 0;
  bool whole = true;
  for (const Part* part = parts; part < parts + part_count; ++part)
    if (part->required && !part->check && (!jit_only || mapped_file(part->stem)) && !check_part(cudnn, part))
      whole = false;
  return whole || status == CUDNN_STATUS_SUCCESS;
}

// A cuDNN that was linked into one file has no such calls.
static bool has_check(const Library* cudnn, const Part* part) {
  return part->check && find_function(cudnn, part->check);
}

bool start_cudnn(Library* cudnn, char** words, bool with_gpu, int* major, bool* has_engines) {
  *cudnn = (Library){.api = "cudnn", .describe = describe_cudnn_error};
  // Without this, cuDNN 9 passes over an engine of another release in silence. With a GPU, the convolution shows it.
  if (!with_gpu) setenv("CUDNN_LIB_CONFIG", "FULL", 0);
  begin_step("cudnn", "");
  if (open_first(cudnn, words)) *major = tell_release(cudnn);
  if (!end_step()) return false;
  for (const Part* part = parts; part < parts + part_count; ++part)
    if (part->major == *major && part->required && has_check(cudnn, part) && !check_part(cudnn, part)) return false;
  *has_engines = *major != 9 || !mapped_file("libcudnn_graph") || check_engines(cudnn);
  return check_descriptors(cudnn);
}

void check_optional_parts(Library* cudnn, int major) {
  for (const Part* part = parts; part < parts + part_count; ++part)
    if (part->major == major && !part->required && (has_check(cudnn, part) || mapped_file(part->stem)))
      check_part(cudnn, part);
}
