# cmake -B build -DCMAKE_PREFIX_PATH=WHERE_LDCUDA_IS && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(scale LANGUAGES CXX CUDA)

option(FORGET_CUBLAS "Break the link, to see what ldcuda says" OFF)

find_package(CUDAToolkit REQUIRED)
find_package(ldcuda REQUIRED)
ldcuda_check_libraries(LIBRARIES CUDA::cublas ${MORE_LIBRARIES})

add_executable(scale ../main.cpp ../scale.cu)
if(NOT FORGET_CUBLAS)
  target_link_libraries(scale PRIVATE CUDA::cublas)
endif()
ldcuda_check(scale FAIL_ON warning)
