// Stands in for the registration of unwind tables in a static link. CMakeLists.txt says why.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's --wrap fixes these names.
extern "C" {
void __wrap___register_frame_info(const void*, void*) {}
void* __wrap___deregister_frame_info(const void*) { return nullptr; }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
