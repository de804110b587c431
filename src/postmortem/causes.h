#pragma once

#include <ldcuda/finding.h>

// The rules whose causes a log can point to without being able to show them. A test holds this list against the rules.
namespace ldcuda {

struct RuleName {
  std::string_view id;
  Family family = Family::not_installed;
};

namespace cause {

using enum Family;

constexpr RuleName folder_not_searched{"folder-not-searched", not_searched};
constexpr RuleName needed_by_path{"needed-by-path", not_searched};
constexpr RuleName variable_misspelt{"variable-misspelt", not_searched};
constexpr RuleName variable_not_inherited{"variable-not-inherited", not_searched};
constexpr RuleName soname_link_missing{"soname-link-missing", not_searched};
constexpr RuleName broken_symlink{"broken-symlink", not_searched};
constexpr RuleName secure_mode{"secure-mode", not_searched};
constexpr RuleName imported_before_framework{"imported-before-framework", not_searched};
constexpr RuleName link_folder_not_searched{"link-folder-not-searched", not_searched};
constexpr RuleName link_dependency_not_found{"link-dependency-not-found", not_searched};
constexpr RuleName header_not_searched{"header-not-searched", not_searched};
constexpr RuleName tool_not_on_path{"tool-not-on-path", not_searched};
constexpr RuleName nvcc_without_toolkit{"nvcc-without-toolkit", not_searched};
constexpr RuleName dylib_not_searched{"dylib-not-searched", not_searched};
constexpr RuleName dyld_variable_dropped{"dyld-variable-dropped", not_searched};
constexpr RuleName only_versioned_library{"only-versioned-library", not_searched};
constexpr RuleName install_name_elsewhere{"install-name-elsewhere", not_searched};
constexpr RuleName ld64_folder_not_on_link_path{"ld64-folder-not-on-link-path", not_searched};

constexpr RuleName library_not_installed{"library-not-installed", not_installed};
constexpr RuleName development_link_missing{"development-link-missing", not_installed};
constexpr RuleName interpreter_missing{"interpreter-missing", not_installed};
constexpr RuleName script_interpreter_missing{"script-interpreter-missing", not_installed};
constexpr RuleName preload_ignored{"preload-ignored", not_installed};
constexpr RuleName link_library_not_installed{"link-library-not-installed", not_installed};
constexpr RuleName header_not_installed{"header-not-installed", not_installed};
constexpr RuleName tool_not_installed{"tool-not-installed", not_installed};
constexpr RuleName dylib_not_installed{"dylib-not-installed", not_installed};
constexpr RuleName ld64_library_not_installed{"ld64-library-not-installed", not_installed};
constexpr RuleName cuda_library_not_installed{"cuda-library-not-installed", not_installed};

constexpr RuleName shadowed_copy{"shadowed-copy", wrong_copy};
constexpr RuleName library_too_old{"library-too-old", wrong_copy};
constexpr RuleName mixed_glibc{"mixed-glibc", wrong_copy};
constexpr RuleName unversioned_copy{"unversioned-copy", wrong_copy};
constexpr RuleName wrong_library_first{"wrong-library-first", wrong_copy};
constexpr RuleName dylib_shadowed{"dylib-shadowed", wrong_copy};
constexpr RuleName dylib_lacks_symbol{"dylib-lacks-symbol", wrong_copy};

constexpr RuleName other_major_installed{"other-major-installed", wrong_major};
constexpr RuleName forged_symlink{"forged-symlink", wrong_major};
constexpr RuleName dylib_other_version{"dylib-other-version", wrong_major};
constexpr RuleName other_cuda_installed{"other-cuda-installed", wrong_major};

constexpr RuleName needed_entry_removed{"needed-entry-removed", link_line};
constexpr RuleName underlinked{"underlinked", link_line};
constexpr RuleName library_left_out{"library-left-out", link_line};
constexpr RuleName library_order{"library-order", link_line};
constexpr RuleName device_link_missing{"device-link-missing", link_line};
constexpr RuleName symbol_defined_nowhere{"symbol-defined-nowhere", link_line};
constexpr RuleName flat_symbol_undefined{"flat-symbol-undefined", link_line};

constexpr RuleName other_processor{"other-processor", wrong_platform};
constexpr RuleName other_libc{"other-libc", wrong_platform};
constexpr RuleName not_a_library{"not-a-library", wrong_platform};
constexpr RuleName lfs_pointer{"lfs-pointer", wrong_platform};
constexpr RuleName flattened_symlink{"flattened-symlink", wrong_platform};
constexpr RuleName truncated_file{"truncated-file", wrong_platform};
constexpr RuleName processor_too_old{"processor-too-old", wrong_platform};
constexpr RuleName script_has_crlf{"script-has-crlf", wrong_platform};
constexpr RuleName linux_library_on_macos{"linux-library-on-macos", wrong_platform};
constexpr RuleName mac_architecture_mismatch{"mac-architecture-mismatch", wrong_platform};

constexpr RuleName glibc_too_old{"glibc-too-old", runtime_too_old};
constexpr RuleName gcc_runtime_too_old{"gcc-runtime-too-old", runtime_too_old};
constexpr RuleName sysroot_too_old{"sysroot-too-old", runtime_too_old};
constexpr RuleName macos_too_old{"macos-too-old", runtime_too_old};
constexpr RuleName link_runtime_too_old{"link-runtime-too-old", runtime_too_old};

constexpr RuleName cxx_abi_mismatch{"cxx-abi-mismatch", abi_mismatch};
constexpr RuleName framework_release_mismatch{"framework-release-mismatch", abi_mismatch};
constexpr RuleName other_python{"other-python", abi_mismatch};
constexpr RuleName signature_changed{"signature-changed", abi_mismatch};
constexpr RuleName link_name_mismatch{"link-name-mismatch", abi_mismatch};

constexpr RuleName packed_relocations_unmarked{"packed-relocations-unmarked", toolchain_clash};
constexpr RuleName host_compiler_too_new{"host-compiler-too-new", toolchain_clash};
constexpr RuleName removed_from_toolkit{"removed-from-toolkit", toolchain_clash};
constexpr RuleName compiler_too_old{"compiler-too-old", toolchain_clash};

constexpr RuleName executable_stack{"executable-stack", refused};
constexpr RuleName noexec_mount{"noexec-mount", refused};
constexpr RuleName static_tls{"static-tls", refused};
constexpr RuleName dlopen_forbidden{"dlopen-forbidden", refused};
constexpr RuleName permission_denied{"permission-denied", refused};
constexpr RuleName not_executable{"not-executable", refused};
constexpr RuleName security_policy{"security-policy", refused};

constexpr RuleName driver_not_installed{"driver-not-installed", driver_library};
constexpr RuleName driver_link_missing{"driver-link-missing", driver_library};
constexpr RuleName driver_file_broken{"driver-file-broken", driver_library};
constexpr RuleName driver_library_for_link{"driver-library-for-link", driver_library};

constexpr RuleName mixed_installs_in_build{"mixed-installs-in-build", mixed_toolkits};
constexpr RuleName nvjitlink_too_old{"nvjitlink-too-old", mixed_toolkits};
constexpr RuleName cudnn_parts_mixed{"cudnn-parts-mixed", mixed_toolkits};
constexpr RuleName two_toolkits{"two-toolkits", mixed_toolkits};

// dyld and Apple's link editor have rules of their own for some of these causes.
constexpr RuleName on_mac(const RuleName& rule) {
  constexpr RuleName counterparts[][2] = {{folder_not_searched, dylib_not_searched},
                                          {link_folder_not_searched, ld64_folder_not_on_link_path},
                                          {library_not_installed, dylib_not_installed},
                                          {link_library_not_installed, ld64_library_not_installed},
                                          {shadowed_copy, dylib_shadowed},
                                          {library_too_old, dylib_lacks_symbol},
                                          {other_major_installed, dylib_other_version},
                                          {underlinked, flat_symbol_undefined},
                                          {other_processor, mac_architecture_mismatch}};
  for (const auto& pair : counterparts)
    if (pair[0].id == rule.id) return pair[1];
  return rule;
}

}  // namespace cause
}  // namespace ldcuda
