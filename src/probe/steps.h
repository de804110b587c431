#pragma once

#include "src/probe/library.h"

// Carries out the request, which ends with NULL, and ends the process.
// `before` runs as part of the first step, and may be NULL.
_Noreturn void run_steps(char** words, void (*before)(void));

// Each of these reports one step or more. They return the number of GPUs, or whether the library can be used.
int start_driver(Library* driver, char** words);
void check_runtime(char** words, bool with_gpu);
void check_cublas(char** words);
// `major` is left alone if cuDNN does not open.
bool start_cudnn(Library* cudnn, char** words, bool with_gpu, int* major, bool* has_engines);
void check_optional_parts(Library* cudnn, int major);
bool check_descriptors(Library* cudnn);
void convolve_on_gpu(Library* driver, Library* cudnn, int ordinal);
