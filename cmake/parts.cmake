# ldcuda_part(NAME FOLDER [USES PART...]): the library ldcuda_NAME, from the sources in FOLDER.
function(ldcuda_part name folder)
  cmake_parse_arguments(PARSE_ARGV 2 part "" "" USES)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  add_library(ldcuda_${name} STATIC ${sources})
  list(TRANSFORM part_USES PREPEND ldcuda_)
  target_link_libraries(ldcuda_${name} PUBLIC ${part_USES})
  set_property(GLOBAL APPEND PROPERTY LDCUDA_PARTS ldcuda_${name})
endfunction()
