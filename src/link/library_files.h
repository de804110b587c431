#pragma once

#include "src/host/file_system.h"

// Questions about one file that a link might take, for the model and for the rules.
namespace ldcuda {

// The names that `-lNAME` tries in each folder, in order.
Strings file_names_for(const std::string& name, bool static_only = false);

// An archive's is that of its first member. None for a file that has no ELF in it.
std::optional<Platform> platform_of(const Image& image);

// Why a path gives no file, to follow the path.
std::string why_unopened(const FileSystem& files, const std::string& path);

// Whether an object, an archive or a shared library offers the symbol to a link. An empty version is the default one.
bool offers_symbol(const Image& image, std::string_view name, std::string_view version = {});

// The names of all the symbols that it offers.
std::vector<std::string_view> offered_symbols(const Image& image);

// The library, as in -lNAME, that a symbol of this name belongs to by its look. Empty if it has no such look.
std::string_view usual_library_of(std::string_view symbol);

// What a link that finds this library by -l records for the loader.
std::string needed_name_of(const Image& image, const std::string& path);

}  // namespace ldcuda
