// A library was found, and lacks a version or a symbol. The name says whose it is, and the paths say whether the copy
// that was loaded is the system's.
#include "rules/support/releases.h"
#include "src/cuda/symptoms.h"
#include "src/cuda/tables.h"
#include "src/nearby/candidates.h"
#include "src/postmortem/suspects.h"

namespace ldcuda {
namespace {

std::string needer_of(const Scene& scene) {
  const std::string& path = scene.message.any_of({"needer", "program"});
  return path.empty() ? "the program" : ticked(name_of(path));
}

bool is_system_library(const std::string& path) {
  return starts_with_any(fold_path(path), {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/bin/", "/bin/"}) &&
         !contains(path, "-packages/");
}

Proposal without_variable(const Scene& scene) {
  const std::string_view variable = scene.log.mac ? "DYLD_LIBRARY_PATH" : "LD_LIBRARY_PATH";
  return {formatted("take the folder with the other copy off {}, or put the right one's first; to try it", variable),
          {},
          formatted("unset {}", variable)};
}

// An LD_DEBUG trace or an ldd listing names the copy that won.
std::string copy_shown(const Scene& scene, const std::string& library) {
  for (const Message* clue : scene.log.all(Said::clue))
    if (clue->has("loaded") && name_of((*clue)["loaded"]).starts_with(library))
      return "the loader took " + (*clue)["loaded"];
  for (const ListedFile& file : scene.log.listed)
    if (file.name.starts_with(library) && !file.folder.empty())
      return formatted("line {} shows {}", scene.log.lines[file.line].number, file.shown());
  return {};
}

Suspicion glibc_version_missing(const Scene& scene, const std::string& version) {
  const std::string& provider = scene["provider"];
  const std::string release = glibc_needed_for({version});
  const bool is_foreign = is_absolute(provider) && !is_system_library(provider);
  Suspicion result{.certain = formatted("the C library that was loaded lacks {}", version),
                   .decider = scene.explain_again()};
  if (release.empty() || is_foreign || name_of(provider).starts_with("ld-"))
    result.add({cause::mixed_glibc,
                formatted("parts of two glibcs meet in one process, so {} misses {}", needer_of(scene), version),
                {is_foreign ? provider + " is not the system's"
                            : "glibc's libraries work only with the loader that they were built with",
                 contains(scene.line(), "/snap/")
                     ? "a snap, such as an editor's terminal, passes its own libraries on through variables"
                     : ""},
                {without_variable(scene)}});
  if (release.empty()) return result;
  Strings wanted;
  for (const Message* each : scene.log.all(Said::version_missing)) wanted.push_back((*each)["version"]);
  wanted.push_back(version);
  const std::string highest = glibc_needed_for(wanted), systems = first_distributions_with_glibc(highest);
  const std::string& here = scene.log.clue("glibc");
  result.add(
      {cause::glibc_too_old,
       formatted("{} needs glibc {} (GLIBC_{}), and this system has {}", needer_of(scene), highest, highest,
                 or_else(here, "an older one")),
       {"it was built on a newer system; glibc cannot be upgraded apart from the system, and another on "
        "LD_LIBRARY_PATH breaks every program"},
       {{"take an earlier release or a manylinux build of it, or build it from source on this system"},
        {formatted("run it on a newer system or container image{}", systems.empty() ? "" : ", such as " + systems)}}});
  return result;
}

Suspicion gcc_version_missing(const Scene& scene, const std::string& version) {
  const std::string &provider = scene["provider"], &needer = scene["needer"];
  const std::string library = or_else(name_of(provider), "libstdc++.so.6"), gcc = gcc_needed_for({version});
  const std::string age = gcc.empty() ? "" : formatted("{} came with GCC {}", version, gcc);
  const bool is_private = is_absolute(provider) && !is_system_library(provider);
  Suspicion result{.certain = formatted("{} is older than {} needs", or_else(provider, library), needer_of(scene)),
                   .decider = scene.explain_again()};
  result.add(
      {cause::gcc_runtime_too_old,
       formatted("{} needs {}, and no {} on this system is that new", needer_of(scene), version, library),
       {age},
       {{formatted("install a newer {} (conda: libstdcxx-ng from conda-forge), or build it with this system's compiler",
                   library)}}});
  Proposal reach{
      formatted("make the newer {} win: put its folder first on LD_LIBRARY_PATH, or name it in LD_PRELOAD", library)};
  if (is_in_conda(provider))
    reach = {"update conda's copy", {}, "conda install -y -c conda-forge libstdcxx-ng libgcc-ng"};
  if (!is_private && is_in_conda(needer))
    reach = {"load the conda environment's copy first",
             {},
             "export LD_PRELOAD=\"$CONDA_PREFIX\"/lib/" + shell_word(library)};
  result.add(
      {cause::shadowed_copy,
       formatted("an old {} without {} is loaded, though a newer one is installed", ticked(library), version),
       {age, is_private ? formatted("{} comes with {}, and hides the system's", provider,
                                    is_in_conda(provider) ? "conda" : "the application")
             : is_in_conda(needer)
                 ? "the conda environment has its own, but something that was imported earlier loaded the system's"
                 : "a newer compiler keeps its own in its lib64 folder, which the loader does not search"},
       {reach}});
  if (is_private || is_in_conda(needer)) result.prefer(cause::shadowed_copy);
  return result;
}

// __nvJitLinkComplete_12_4 came with CUDA 12.4.
std::string release_in_name(const std::string& symbol) {
  const Strings parts = split(symbol, "_");
  const bool has_one = parts.size() > 2 && leading_number(parts.back()) && leading_number(parts[parts.size() - 2]);
  return has_one ? parts[parts.size() - 2] + "." + parts.back() : "";
}

// NVIDIA names each symbol version after the library's soname.
Suspicion cuda_symbol_missing(const Scene& scene, const std::string& symbol, const std::string& library) {
  const std::string release = release_in_name(symbol);
  Suspicion result{
      .certain = formatted("the {} that was loaded is of another release than {}", library, needer_of(scene)),
      .decider = scene.explain_again()};
  result.add(
      {cause::shadowed_copy,
       formatted("the wrong {} wins: it lacks {}, which {} needs", ticked(library), ticked(demangled(symbol)),
                 needer_of(scene)),
       {release.empty() ? formatted("releases of {} share one soname, so the loader takes the first that it finds",
                                    is_cudnn_library(library) ? "cuDNN" : "CUDA")
                        : formatted("that name came with CUDA {}, and older copies have the same soname", release),
        copy_shown(scene, library), "a toolkit on LD_LIBRARY_PATH beats the copies that pip or conda installed"},
       {without_variable(scene), {"if both come from pip, install the NVIDIA packages of one release"}}});
  if (symbol.starts_with("__nvJitLink")) {
    result.add({cause::nvjitlink_too_old,
                formatted("the only {} that is installed is older than CUDA {}", ticked(library), release),
                {},
                {{formatted("upgrade nvidia-nvjitlink or the toolkit to {} or later", release)}}});
  } else {
    result.add({is_cudnn_library(library) ? cause::cudnn_parts_mixed : cause::two_toolkits,
                formatted("{} and {} are installed from different releases", needer_of(scene), ticked(library)),
                {},
                {{"remove both, and install them from one release"}}});
  }
  return result;
}

Suspicion driver_symbol_missing(const Scene& scene, const std::string& symbol) {
  const std::string library = symbol.starts_with("cu") ? "libcuda.so.1" : "libnvidia-ml.so.1";
  Suspicion result{.certain = formatted("{} belongs to the driver's {}", ticked(symbol), library),
                   .decider = scene.explain_again()};
  auto& old = result.add_symptom<DriverTooOld>(
      {formatted("the driver's {} lacks {}, which came with a later one", library, ticked(symbol))});
  old.elsewhere = true;
  old.driver = scene.log.clue("driver");
  old.user = scene["needer"];
  auto& stub = result.add_symptom<StubLoaded>(
      {formatted("an old toolkit's stub, or a leftover copy, lacks {}", ticked(symbol))});
  stub.elsewhere = true;
  stub.name = library;
  result.add(
      {cause::underlinked,
       formatted("{} uses {} and was linked without the driver's library", needer_of(scene), ticked(symbol)),
       {},
       {{formatted("link it again with -l{}, after its objects", symbol.starts_with("cu") ? "cuda" : "nvidia-ml")}}});
  return result;
}

Suspicion framework_symbol_missing(const Scene& scene, const std::string& symbol, std::string_view framework) {
  const std::string plain = demangled(symbol), needer = needer_of(scene);
  Suspicion result{.certain = formatted("the {} that is loaded has no {}", framework, ticked(plain)),
                   .decider = scene.explain_again()};
  const Proposal rebuild{formatted(
      "install the extension's build for exactly this {}, or build it here with `pip install --force-reinstall "
      "--no-deps --no-cache-dir --no-build-isolation`",
      framework)};
  result.add(
      {cause::framework_release_mismatch,
       formatted("{} was built against another release of {} than the one that is loaded", needer, framework),
       {"it needs " + ticked(plain), formatted("{} keeps no stable C++ ABI from one release to the next", framework)},
       {rebuild}});
  const bool has_new_string = contains(symbol, "cxx11");
  if (has_new_string || contains(plain, "std::string") ||
      (contains(plain, "std::basic_string") && contains(symbol, "Ss")))
    result.add_first(
        {cause::cxx_abi_mismatch,
         formatted("{} was built with _GLIBCXX_USE_CXX11_ABI={}, and {} with the other C++ ABI", needer,
                   has_new_string ? 1 : 0, framework),
         {"it needs " + ticked(plain),
          framework == "PyTorch" ? "PyTorch's wheels use the C++11 ABI from 2.7, and from 2.6 for CUDA 12.6" : ""},
         {{"take the wheel whose cxx11abi tag and framework version both fit"}, rebuild}});
  if (starts_with_any(name_of(scene["needer"]), {"libtorch_", "libc10", "libshm", "libtensorflow_", "_pywrap_"}) ||
      contains(scene["needer"], "/torch/_C"))
    result.add_first(
        {cause::shadowed_copy,
         formatted("libraries of two installs of {} are mixed, so {} misses {}", framework, needer, ticked(plain)),
         {"that file is the framework's own; a libtorch or another environment on LD_LIBRARY_PATH is the usual reason"},
         {without_variable(scene)}});
  return result;
}

Suspicion unversioned_symbol_missing(const Scene& scene, const std::string& symbol, const std::string& name) {
  const std::string plain = demangled(name), needer = needer_of(scene), shown = ticked(plain == name ? symbol : plain);
  const auto owner = owner_of_symbol(plain);
  const std::string& provider = scene["provider"];
  const std::string library = !provider.empty() ? name_of(provider)
                              : !owner          ? "a library"
                                       : or_else(std::string(owner->product), formatted("lib{}", owner->library));
  Suspicion result{.certain = formatted("no library that was loaded defines {}", shown),
                   .decider = scene.explain_again()};

  if (owner && !owner->history.empty())
    result.add({cause::library_too_old,
                formatted("the installed release of {} lacks {}", library, shown),
                {std::string(owner->history)},
                {{formatted("install the release of {} that {} was built against", library, needer)}}});
  result.add(
      {cause::shadowed_copy,
       formatted("{} meets the wrong copy of {}, one that lacks {}", needer, library, shown),
       {owner ? copy_shown(scene, formatted("lib{}.", owner->library)) : "",
        scene.log.mac ? "DYLD_LIBRARY_PATH replaces any library of the same file name, even beneath a system framework"
                      : ""},
       {without_variable(scene)}});
  if (!provider.empty() && !starts_with_any(provider, {"/usr/lib/", "/System/"}))
    result.add({cause::library_too_old,
                formatted("the installed {} is of another release than {} was built against", library, needer),
                {},
                {{"install the two from one release"}}});
  const std::string link = owner ? formatted("lib{}", owner->library) : "the library or object that defines it";
  if (provider.empty())
    result.add(
        {cause::underlinked,
         formatted("{} uses {} and was linked without {}", needer, shown, link),
         {scene.log.mac ? "`-undefined dynamic_lookup` lets such a link pass"
                        : "the link of a shared library passes with undefined symbols, unless it has -Wl,-z,defs"},
         {{formatted("link it again with {}, after its objects", owner ? formatted("-l{}", owner->library) : link)}}});
  if (plain != name)
    result.add(
        {contains(name, "cxx11") || contains(plain, "std::string") ? cause::cxx_abi_mismatch : cause::signature_changed,
         formatted("{} was built against other headers or another C++ ABI than the library that should define {}",
                   needer, shown),
         {contains(name, "cxx11") ? "the name has the std::string of _GLIBCXX_USE_CXX11_ABI=1" : ""},
         {{"build both against the same release, with the same compiler settings"}}});
  if (scene.log.mac && starts_with_any(provider, {"/usr/lib/", "/System/"}))
    result.add({cause::macos_too_old,
                formatted("{} is built for a newer macOS, whose {} has {}", needer, library, shown),
                {},
                {{"update macOS, or get a build with a lower MACOSX_DEPLOYMENT_TARGET"}}});
  if (starts_with_any(plain, {"__cudaRegisterFatBinaryEnd", "__cudaPopCall", "__cudaPushCall", "__cudaLaunchKernel",
                              "__cudaGetKernel", "cudaGetDeviceProperties_v2", "cudaSetupArgument"}))
    result.add_first(
        {cause::mixed_installs_in_build,
         formatted("{} was compiled by the nvcc of another CUDA than the libcudart that is loaded", needer),
         {shown + " is in only some releases of the runtime"},
         {{"build it again with the toolkit of the framework's own CUDA release"}}});
  const bool is_runtime =
      owner && (contains(owner->product, "OpenMP") || owner->library == "atomic" || owner->library == "gfortran");
  if (is_runtime || (scene.message.has("flat") && !owner)) result.prefer(cause::underlinked);
  if (starts_with_any(library, {"libc++", "libSystem"})) result.prefer(cause::macos_too_old);
  return result;
}

// "8.3.2" for PyTorch's "8, 3, 2", and for the 8302 of cudnnGetVersion.
std::string readable_release(const std::string& library, const std::string& text) {
  const auto number = leading_number(text);
  if (!number || contains(text, ".") || contains(text, ",") || *number < 1000) return replace_all(text, ", ", ".");
  return library == "cuDNN" ? cudnn_from_number(*number) : library == "CUDA" ? cuda_from_number(*number) : text;
}

}  // namespace

Suspicion version_missing_suspects(const Scene& scene, const std::string& version) {
  if (version.starts_with("GLIBC_")) return glibc_version_missing(scene, version);
  if (starts_with_any(version, {"GLIBCXX_", "CXXABI_", "GCC_", "GOMP_", "OMP_", "GFORTRAN_"}))
    return gcc_version_missing(scene, version);

  const std::string& provider = scene["provider"];
  const std::string stem = lower(version.substr(0, version.find_first_of("_.")));
  const std::string library = !provider.empty() ? name_of(provider) : stem.starts_with("lib") ? stem : "lib" + stem;
  const Suspect forged{
      cause::forged_symlink,
      formatted("a link or copy makes another major version pose as the {} that has {}", ticked(library), version),
      {scene.log.conda && stem == "libffi"
           ? "conda's libffi 3.4 from the defaults channel has such a link, from libffi.so.7 to 8"
           : ""},
      {{formatted("remove the link, and install the real {} or a build of the program for the installed one",
                  library)}}};
  if (scene.message.kind == Said::version_missing && contains(version, ".so.")) return {{forged}};
  Suspicion result{
      .certain = formatted("{} lacks {}, which {} needs", or_else(provider, "the " + library + " that was loaded"),
                           version, needer_of(scene)),
      .decider = scene.explain_again()};
  result.add(
      {cause::shadowed_copy,
       formatted("another copy of {} wins, and it lacks {}", ticked(library), version),
       {is_absolute(provider) && !is_system_library(provider) ? provider + " is not the system's"
        : is_system_library(scene["needer"]) ? "a system library met a copy from conda or an application's own folder"
                                             : "",
        copy_shown(scene, library)},
       {without_variable(scene)}});
  result.add(forged);
  result.add({cause::library_too_old,
              formatted("the installed {} is too old for {}", ticked(library), version),
              {},
              {{formatted("install a newer {}, or build the program against this one", library)}}});
  if (stem == "libffi") result.prefer(cause::forged_symlink);
  if (is_system_library(provider) && !is_in_conda(scene["needer"])) result.prefer(cause::library_too_old);
  return result;
}

Suspicion symbol_missing_suspects(const Scene& scene) {
  const std::string symbol = or_else(scene["symbol"], "a function"), &version = scene["version"];
  // Mach-O puts an underscore before every name.
  const std::string name = scene.log.mac && symbol.starts_with('_') ? symbol.substr(1) : symbol;
  const std::string plain = demangled(name), needer = needer_of(scene);
  const auto owner = owner_of_symbol(name);

  if (contains(version, ".so.")) return cuda_symbol_missing(scene, symbol, version);
  if (!version.empty()) return version_missing_suspects(scene, version);
  if (scene["libc"] == "musl" &&
      (name.ends_with("_chk") || name.ends_with("64") ||
       starts_with_any(name, {"__", "gnu_", "backtrace", "mallinfo", "makecontext", "getcontext"})))
    return {{{cause::other_libc,
              formatted("{} is built for glibc, and this system has musl", needer),
              {ticked(name) + " is glibc's own"},
              {{"use a glibc base image, such as Debian's slim one, or a build for musl"}}}}};
  if (is_driver_library(name_of(scene["provider"])) ||
      (owner && (owner->library == "cuda" || owner->library == "nvidia-ml")))
    return driver_symbol_missing(scene, name);
  if (name.starts_with("__cudaRegisterLinkedBinary") || name.starts_with("__fatbinwrap_"))
    return {{{cause::device_link_missing,
              formatted("{} holds relocatable device code, and was linked without the device link", needer),
              {ticked(name) + " is made by that step"},
              {{"add the object that `nvcc -dlink` makes; in CMake, set CUDA_RESOLVE_DEVICE_SYMBOLS"}}}}};
  if (const std::string_view framework = framework_of_symbol(plain); !framework.empty())
    return framework_symbol_missing(scene, name, framework);

  Suspicion result = unversioned_symbol_missing(scene, symbol, name);
  if (starts_with_any(name, {"Py", "_Py"}))
    result.add_first({cause::other_python,
                      formatted("{} was built for another release of Python, which has {}", needer, ticked(name)),
                      {},
                      {{"install or build the package again with the Python that runs it"}}});
  if (contains(scene["needer"], "_cpu.") && scene.log.mentions("attributeerror"))
    result.add_first({cause::library_not_installed,
                      formatted("the package found no CUDA runtime (libcudart), and fell back to {}", needer),
                      {formatted("only its GPU library has {}", ticked(name))},
                      {{"install the CUDA runtime and put its folder on LD_LIBRARY_PATH, or upgrade the package; do "
                        "not copy one library over the other"}}});
  if (!scene.log.mac && (starts_with_any(plain, {"std::", "__cxa_", "__gxx_", "vtable for __cxxabiv1", "operator "}) ||
                         contains(plain, " for std::"))) {
    result.add_first(
        {cause::gcc_runtime_too_old,
         formatted("{} was built with a newer GCC than the libstdc++ that is loaded, which lacks {}", needer,
                   ticked(plain)),
         {},
         {{"install a newer libstdc++ (conda: libstdcxx-ng), or build with the compiler that belongs to this one"}}});
    if (contains_any(plain, {"__gxx_personality", "__cxxabiv1"})) result.prefer(cause::underlinked);
  }
  return result;
}

Suspicion release_mismatch_suspects(const Scene& scene) {
  const std::string& library = scene["library"];
  const std::string built = readable_release(library, scene["built"]),
                    found = readable_release(library, scene["found"]);
  const std::string by = or_else(scene["by"], "the program");
  Suspicion result{.certain = formatted("{} needs {} {}, and {} was loaded", by, library, built, found),
                   .decider = scene.explain_again()};
  result.add(
      {cause::shadowed_copy,
       formatted("the wrong {0} wins: {1} is loaded, and {2} was built against {3}", library, found, by, built),
       {scene.log.mac
            ? ""
            : "a copy on LD_LIBRARY_PATH, such as a cluster module's, beats the one that pip or conda installed"},
       {without_variable(scene)}});
  const bool same_major = major_of(built) == major_of(found) || !contains(built, ".");
  result.add({same_major ? cause::library_too_old : cause::other_major_installed,
              formatted("{} {} is the only one installed, and {} needs {}", library, found, by, built),
              {},
              {{formatted("install {} {}, or the build of {} for {}", library, built, by, found)}}});
  if (!same_major && library == "cuDNN") result.prefer(cause::other_major_installed);
  return result;
}

Suspicion abi_break_suspects(const Scene& scene) {
  const std::string &with = scene["with"], &built = scene["built"], &found = scene["found"];
  const std::string module = with == "NumPy" ? "an extension" : or_else(scene["module"], "an extension");
  Suspicion result{.certain = formatted("the compiled part of {} did not load into this {}", module, with),
                   .decider = scene.explain_again()};
  result.add(
      {with == "Python" ? cause::other_python : cause::framework_release_mismatch,
       formatted("{} was built against {}, and {} is loaded", module,
                 built.empty() ? "another release or variant of " + with : with + " " + built,
                 found.empty() ? "this one" : found),
       {scene["how"] == "operator" ? "its library failed to load without a word, so its operators are missing; a CPU "
                                     "build beside a CUDA build does that too"
                                   : formatted("the two have different binary interfaces (ABI)")},
       {{scene["how"] == "operator" ? formatted("install {} and torch together, from the same index", module)
         : with == "NumPy"
             ? "upgrade the package that fails to import, or install the NumPy that it was built for, often `numpy<2`"
             : formatted("install or build {} again for the {} that is in use", module, with)}}});
  if (scene["how"] == "entry")
    result.add({cause::underlinked,
                formatted("the file's name is not that of the module in it, or the object with PyInit_{} was left out",
                          module),
                {},
                {{"give the file and the module the same name, and link the source that defines the module"}}});
  result.unsure = scene["how"] == "operator";
  return result;
}

}  // namespace ldcuda
