#include <cstdio>

extern "C" int cublas_major();

int main() { std::printf("cuBLAS %d\n", cublas_major()); }
