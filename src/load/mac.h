#pragma once

#include "src/host/machine.h"
#include "src/load/dyld_symptoms.h"

// What dyld and ld64 both know about a Mac.
namespace ldcuda {

// By --macos or --arch, or by the folders that only macOS has.
bool is_mac(const Machine& machine);
// By --macos, or by the machine's own SystemVersion.plist. Zero if unknown.
MachVersion macos_of(const Machine& machine);

// Whether System Integrity Protection covers a real path.
bool is_protected(std::string_view path);
// Whether a path is one where the shared cache may hold a library that is on no disk.
bool may_be_cached(std::string_view path);
// Whether it is also the name of a library that macOS ships.
bool ships_with_macos(std::string_view path);

// The index of the slice that a process or a link of that architecture takes.
std::optional<std::size_t> best_slice(const MachO& file, std::string_view arch);

// Why a file has no slice for macOS on that architecture. `Rejection::none` if it has.
// A text stub and an archive count only `for_linking`.
DyldTry judge_format(const Machine& machine, const std::string& path, std::string_view arch, bool for_linking = false);

// "a bundle", "a program".
std::string describe(Slice::Type type);

// A link editor's arguments, with the options of GNU ld replaced by Apple's, or dropped where there is none.
Strings in_apples_spelling(const Strings& arguments);

// Whether the name is that of a library of NVIDIA's.
bool is_cuda_dylib(std::string_view name);
// Whether NVIDIA ever made a driver for such a Mac. What is unknown does not count against it.
bool can_have_cuda(std::string_view arch, MachVersion macos);

}  // namespace ldcuda
