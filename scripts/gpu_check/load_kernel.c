// Carries the fat binary that FATBIN names, hands it to the driver, and prints the driver's status: 0, or 209 if it
// holds no code for the GPU. It uses no runtime and no header, so that it works with every driver.
#include <stdio.h>

#ifndef FATBIN
#define FATBIN "kernel.fatbin"
#endif

__asm__(".pushsection .nv_fatbin, \"a\"\n.balign 8\nfatbin: .incbin \"" FATBIN "\"\n.popsection");
extern const char fatbin[] __attribute__((visibility("hidden")));

int cuInit(unsigned flags);
int cuDeviceGet(int* device, int ordinal);
int cuDevicePrimaryCtxRetain(void** context, int device);
int cuCtxSetCurrent(void* context);
int cuModuleLoadData(void** module, const void* image);
int cuModuleGetFunction(void** function, void* module, const char* name);

int main(void) {
  void *context = NULL, *module = NULL, *kernel = NULL;
  int device = 0;
  int status = cuInit(0);
  if (!status) status = cuDeviceGet(&device, 0);
  if (!status) status = cuDevicePrimaryCtxRetain(&context, device);
  if (!status) status = cuCtxSetCurrent(context);
  if (!status) status = cuModuleLoadData(&module, fatbin);
  if (!status) status = cuModuleGetFunction(&kernel, module, "nothing");
  printf("%d\n", status);
  return status != 0;
}
