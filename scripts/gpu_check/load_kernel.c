// Carries the fat binary that FATBIN names, hands it to the driver, and prints the driver's status: 0, or 209 if it
// holds no code for the GPU. It uses no runtime and no header, so that it works with every driver.
#include <dlfcn.h>
#include <stdio.h>

#ifndef FATBIN
#define FATBIN "kernel.fatbin"
#endif

__asm__(".pushsection .nv_fatbin, \"a\"\n.balign 8\nfatbin: .incbin \"" FATBIN "\"\n.popsection");
extern const char fatbin[] __attribute__((visibility("hidden")));

int main(void) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!driver) return puts(dlerror()), 2;
  void *context = NULL, *module = NULL, *kernel = NULL;
  int device = 0;
  int status = ((int (*)(unsigned))dlsym(driver, "cuInit"))(0);
  if (!status) status = ((int (*)(int*, int))dlsym(driver, "cuDeviceGet"))(&device, 0);
  if (!status) status = ((int (*)(void**, int))dlsym(driver, "cuDevicePrimaryCtxRetain"))(&context, device);
  if (!status) status = ((int (*)(void*))dlsym(driver, "cuCtxSetCurrent"))(context);
  if (!status) status = ((int (*)(void**, const void*))dlsym(driver, "cuModuleLoadData"))(&module, fatbin);
  if (!status)
    status = ((int (*)(void**, void*, const char*))dlsym(driver, "cuModuleGetFunction"))(&kernel, module, "nothing");
  printf("%d\n", status);
  return status != 0;
}
