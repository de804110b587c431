add_executable(oracle_tests elf_oracle_test.cpp macho_oracle_test.cpp)
target_link_libraries(oracle_tests PRIVATE doctest_main ldcuda_host LIEF::LIEF)
add_test(NAME oracle COMMAND oracle_tests)
