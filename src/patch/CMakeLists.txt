file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ldcuda_patch ${sources})
target_include_directories(ldcuda_patch PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(ldcuda_patch PRIVATE LIEF::LIEF ldcuda_formats)
set_target_properties(ldcuda_patch PROPERTIES
  OUTPUT_NAME patch
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/ldcuda)
