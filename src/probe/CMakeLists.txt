# The same steps twice: as a program, and as a library that is preloaded into the user's own program.
add_library(probe_steps OBJECT channel.c convolution.c cuda_steps.c cudnn_steps.c library.c problem.c steps.c)
add_executable(ldcuda_probe main.c)
add_library(ldcuda_probe_module MODULE preloaded.c)

target_include_directories(probe_steps PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(probe_steps SYSTEM PUBLIC ${CUDA_INCLUDE} ${CUDNN_INCLUDE})
target_compile_definitions(probe_steps PUBLIC _GNU_SOURCE)
# It also runs under musl, which lacks glibc's checked functions.
target_compile_options(probe_steps PUBLIC -U_FORTIFY_SOURCE)
set_target_properties(probe_steps ldcuda_probe ldcuda_probe_module PROPERTIES
  C_STANDARD 11
  C_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON)

file(CONFIGURE OUTPUT remove_run_path.cmake CONTENT [[file(RPATH_REMOVE FILE "${file}")]] @ONLY)
foreach(target ldcuda_probe ldcuda_probe_module)
  target_link_libraries(${target} PRIVATE probe_steps ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME probe
    PREFIX ""
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/ldcuda
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/ldcuda)
  # conda's GCC adds a run path to every link, and the probe must find only what the user's program would.
  if(NOT APPLE)
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM
      COMMAND ${CMAKE_COMMAND} -Dfile=$<TARGET_FILE:${target}> -P ${CMAKE_CURRENT_BINARY_DIR}/remove_run_path.cmake)
  endif()
  add_dependencies(product ${target})
endforeach()
