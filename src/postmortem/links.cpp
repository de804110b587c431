// A link editor names what it misses. The command, the symbol's name and the warnings above it say why.
#include "rules/support/releases.h"
#include "src/cuda/tables.h"
#include "src/link/command.h"
#include "src/link/ld64_symptoms.h"
#include "src/link/library_files.h"
#include "src/link/symptoms.h"
#include "src/nearby/candidates.h"
#include "src/postmortem/suspects.h"

namespace ldcuda {
namespace {

template <typename Kind>
Kind& add_link_symptom(Suspicion& result, const Scene& scene) {
  Kind& symptom = result.add_symptom<Kind>();
  symptom.build = build_of(scene);
  return symptom;
}

// The last message of that kind above this one, in the same run of the link editor.
const Message* warned_above(const Scene& scene, Said kind) {
  const Message* found = nullptr;
  for (const Message& each : scene.log.messages) {
    if (each.line > scene.message.line) break;
    if (each.kind == kind) found = &each;
    if (each.has("link") && each.line < scene.message.line) found = nullptr;
  }
  return found;
}

// The message as the model of the link would report it.
UndefinedSymbols& add_undefined(Suspicion& result, const Scene& scene, const LinkSymbol& symbol) {
  auto& undefined = add_link_symptom<UndefinedSymbols>(result, scene);
  undefined.referrer = or_else(scene["user"], "an input");
  undefined.in_shared_library = contains(name_of(undefined.referrer), ".so");
  undefined.symbols = {symbol};
  return undefined;
}

Suspicion input_file_missing(const Scene& scene) {
  const std::string& path = scene["file"];
  const std::string name = name_of(path);
  Suspicion result{.certain = formatted("the link editor found no {}", ticked(path)), .decider = scene.check_again()};
  if (contains(name, "crt") && name.ends_with(".o"))
    return {
        {{cause::link_library_not_installed,
          formatted("the C library's development files, such as {}, are not installed for this target", ticked(name)),
          {},
          {{"install libc6-dev or glibc-devel; with -m32, gcc-multilib; on Alpine, musl-dev"}}}}};
  result.add({cause::link_library_not_installed,
              formatted("the link names {}, which is not installed or was not built", ticked(path)),
              {is_absolute(path) ? "a CMake cache or a package may hold the path that it had on another machine" : ""},
              {{"install it, or configure the build again in an empty folder"}}});
  result.add({cause::link_folder_not_searched,
              formatted("{} is in another folder", ticked(name)),
              {},
              {{"give the link its present path"}}});
  return result;
}

Suspicion with_missing_dependency(const Scene& scene, const Message& warning) {
  const std::string &library = warning["library"], needer = ticked(name_of(warning["needer"]));
  Suspicion result{
      .certain = formatted("the link editor did not find {}, which {} needs; the undefined references follow from that",
                           ticked(library), needer),
      .decider = scene.check_again()};
  if (is_driver_library(library))
    result.add(
        {cause::driver_library_for_link,
         formatted("{} needs the driver's {}, and this build machine has no driver", needer, ticked(library)),
         {"an image build never has one; the toolkit's stub in lib64/stubs serves for linking, and only for that"},
         {{"add -L with the toolkit's lib64/stubs folder and -lcuda, or -Wl,--allow-shlib-undefined"}}});
  auto& undefined = add_undefined(result, scene, {or_else(scene["symbol"], "its symbols")});
  undefined.referrer = warning["needer"];
  undefined.in_shared_library = true;
  undefined.missing_needs = {library};
  if (is_in_conda(undefined.build->linker_path))
    result.suspects.back().evidence = {"conda's ld looks only in its own sysroot, never in the system's folders"};
  result.add({cause::link_library_not_installed,
              formatted("{} is not installed", ticked(library)),
              {},
              scene.ways_to_install(library)});
  result.add({cause::other_major_installed,
              formatted("{} was built against {}, and another major version is installed", needer, ticked(library)),
              {},
              {{"take a build of it for the installed version"}}});
  return result;
}

Suspicion versioned_reference(const Scene& scene, const std::string& symbol, const std::string& version) {
  const std::string user = scene.message.has("user") ? ticked(name_of(scene["user"])) : "an input",
                    shown = ticked(symbol + "@" + version);
  Suspicion result{.certain = formatted("the link took a library without {}", version), .decider = scene.check_again()};
  const bool is_of_runtime = starts_with_any(version, {"GLIBC", "CXXABI_", "GCC_"});
  const std::string linker = is_of_runtime ? add_undefined(result, scene, {symbol, version}).build->linker_path : "";
  if (version == "GLIBC_PRIVATE")
    result.add(
        {cause::mixed_glibc,
         formatted("a -L or a run path brings a part of another glibc into the link, so {} misses {}", user, shown),
         {},
         {{"take the other glibc's folder out of the link"}}});
  if (version.starts_with("GLIBC_")) {
    if ((!contains(linker, "-conda") && build_of(scene)->sysroot.empty()) || version == "GLIBC_PRIVATE")
      result.add({cause::sysroot_too_old,
                  formatted("the compiler has a sysroot of its own, as conda's has, whose glibc lacks {}", shown),
                  {},
                  {{"use the system's compiler, or a newer sysroot"}}});
    return result;
  }
  if (const std::string gcc = gcc_needed_for({version}); !gcc.empty())
    result.suspects.back().evidence = {formatted("{} came with GCC {}", version, gcc)};
  result.add(
      {cause::wrong_library_first,
       formatted("the link takes another copy of a library than {} was built against, and it lacks {}", user, shown),
       {scene.log.conda ? "conda's lib folder often comes before the system's, or the reverse" : ""},
       {{"take the other copy's folder out of -L, -rpath and CMAKE_PREFIX_PATH, or name the right copy by its path"}}});
  if (contains(version, ".so."))
    result.add({cause::mixed_installs_in_build,
                formatted("{} is of another CUDA release than the {} in the link", user, version),
                {},
                {{"take all CUDA libraries from one toolkit"}}});
  result.add({cause::link_dependency_not_found,
              formatted("the link editor does not find the library that has {}", version),
              {},
              {{"add -Wl,-rpath-link with its folder"}}});
  return result;
}

}  // namespace

Suspicion input_missing_suspects(const Scene& scene) {
  if (scene.message.has("file")) return input_file_missing(scene);
  const std::string& name = scene.message.any_of({"name", "framework"});
  const std::string option = (scene.message.has("framework") ? "-framework " : "-l") + name,
                    stem = name.starts_with(':') ? stem_of(name.substr(1)) : "lib" + name;
  const std::string file = stem + (scene.log.mac ? ".dylib" : ".so");
  const LoggedCommand* command = scene.log.command_for(scene.message);
  Suspicion result{.certain = formatted("no folder that -l searches has a usable {} or {}.a", file, stem),
                   .decider = scene.check_again()};

  const Message* skipped = warned_above(scene, Said::input_skipped);
  if (skipped && !name_of((*skipped)["file"]).starts_with(stem + ".")) skipped = nullptr;
  const auto add_missing = [&](bool with_skipped) {
    auto& missing = add_link_symptom<LinkLibraryMissing>(result, scene);
    missing.name = name;
    missing.static_only = command && has(command->words, "-static");
    if (with_skipped) missing.skipped = {(*skipped)["file"]};
  };
  if (!scene.log.mac && (is_driver_library(file) || skipped)) add_missing(skipped != nullptr);
  if (auto foreign = linux_build_on_mac(scene, stem)) result.add(std::move(*foreign));
  if (has({"nvToolsExt", "cublas_device", "nppi", "nvgraph", "nppicom"}, name))
    result.add({cause::removed_from_toolkit,
                formatted("the build links {}, which newer CUDA toolkits no longer have", ticked(option)),
                {},
                {{"update the project, or build with the toolkit that it was written for"}}});

  const auto& listed = scene.log.listed;
  const auto exact = std::ranges::find_if(
      listed, [&](const ListedFile& each) { return each.name == file || each.name == stem + ".a"; });
  const auto versioned =
      std::ranges::find_if(listed, [&](const ListedFile& each) { return each.name.starts_with(stem + "."); });
  const Suspect unlinked{
      cause::only_versioned_library,
      formatted("only a versioned file is installed, and {} needs the name {}", ticked(option), file),
      {versioned != listed.end() ? "the log lists " + versioned->shown()
                                 : "wheels and run-time packages leave that link out"},
      {{formatted("install the development package, or name the versioned file as -l:{}.N", file)}}};
  if (exact != listed.end() && !exact->folder.empty()) {
    result.add({cause::link_folder_not_searched,
                formatted("the library for {} is in {}, which no -L names", ticked(option), exact->folder),
                {formatted("line {} lists {}", scene.log.lines[exact->line].number, exact->shown())},
                {{formatted("add {} to the link", shell_word("-L" + exact->folder))}}});
    return result;
  }
  if (versioned != listed.end() && exact == listed.end()) result.add(unlinked);
  if (auto on_run_path = scene.log.mac ? only_on_run_path(scene) : std::nullopt) {
    result.add(std::move(*on_run_path));
  } else if (scene.log.mac || is_driver_library(file)) {
    result.add(
        {cause::link_folder_not_searched,
         formatted("{} is installed, in a folder that no -L names", file),
         {scene.log.mac ? "the link editor searches neither Homebrew's folders nor DYLD_LIBRARY_PATH by itself" : ""},
         {{"add -L with its folder"}}});
  } else {
    add_missing(false);
    const bool is_direct =
        command && parse_command(command->words).driver == Driver::linker && scene.message.tool != "GNU ld";
    result.suspects.back().evidence = {
        is_direct
            ? formatted("{} was run directly, and has no built-in folders for {}; a compiler driver would pass them",
                        scene.message.tool, file)
            : formatted("-l looks for {} along -L and LIBRARY_PATH, and never along LD_LIBRARY_PATH", file)};
  }
  const bool is_static = command && has(command->words, "-static");
  result.add(
      {cause::link_library_not_installed,
       formatted("the {} package of {} is not installed, so {} finds nothing", is_static ? "static" : "development",
                 stem, ticked(option)),
       {name == "stdc++" ? "clang takes the newest GCC folder that it finds, and needs that release's libstdc++-N-dev"
                         : ""},
       {{formatted("install the package that has {}; its name ends in -dev or -devel",
                   is_static ? stem + ".a" : file)}}});
  if (is_static) result.prefer(cause::link_library_not_installed);
  if (versioned == listed.end() && !scene.log.mac && !is_static) result.add(unlinked);
  return result;
}

Suspicion undefined_reference_suspects(const Scene& scene) {
  const std::string& written = scene["symbol"];
  std::string symbol = written.substr(0, written.find('@'));
  const std::string version = contains(written, "@") ? written.substr(written.rfind('@') + 1) : scene["version"];
  if (scene.log.mac && symbol.starts_with('_')) symbol.erase(0, 1);
  symbol = demangled(symbol);
  const std::string shown =
      ticked(scene.log.mac && written.starts_with('_') && !written.starts_with("__Z") ? written : symbol);

  if (const Message* ignored = warned_above(scene, Said::input_skipped); ignored && scene.log.mac)
    return mac_suspects({scene.log, *ignored, scene.machine});
  const Message* warning = warned_above(scene, Said::dependency_missing);
  if (warning && glibc_needed_for({version}).empty()) return with_missing_dependency(scene, *warning);
  if (!version.empty()) return versioned_reference(scene, symbol, version);
  Suspicion result{.certain = formatted("no input that the link used defines {}", shown),
                   .decider = scene.check_again()};
  const std::string user = scene.message.has("user") ? ticked(name_of(scene["user"])) : "an input";
  const std::string_view name = std::string_view(symbol).substr(0, symbol.find('('));
  const std::string library(usual_library_of(symbol));
  const auto add_plain = [&] {
    if (scene.log.mac) {
      result
          .add_symptom<Ld64Undefined>(
              {library.empty() ? "" : formatted("it is in lib{0}, so the link needs -l{0}", library)})
          .symbols = {written};
    } else {
      add_undefined(result, scene, {symbol});
    }
  };
  if (symbol == "main" || starts_with_any(symbol, {"__cudaRegisterLinkedBinary", "__fatbinwrap_"})) {
    add_plain();
    return result;
  }
  if (starts_with_any(symbol, {"__isoc23_", "__libc_single_threaded", "fcntl64", "__libc_csu_", "stat64", "fstat64"}) ||
      (symbol.starts_with("__") && symbol.ends_with("_finite")))
    result.add({cause::link_runtime_too_old,
                formatted("{} was compiled against another glibc than this link has, which lacks {}", user, shown),
                {},
                {{"compile everything with one toolchain and sysroot"}}});
  if (starts_with_any(symbol, {"__cudaLaunchKernel", "__cudaGetKernel", "cudaGetDeviceProperties_v2",
                               "__cudaRegisterFatBinaryEnd", "__cudaPopCall", "__cudaPushCall"}) &&
      scene.log.all(Said::undefined_reference).size() < 4)
    result.add(
        {cause::mixed_installs_in_build,
         formatted("{} was compiled with another CUDA than the libcudart in the link, which lacks {}", user, shown),
         {},
         {{"put the -L of the compiler's own toolkit first"}}});
  if (starts_with_any(
          name, {"std::", "operator new", "operator delete", "__gxx_personality", "__cxa_", "vtable for __cxxabiv1"})) {
    add_plain();
    result.add({cause::link_runtime_too_old,
                formatted("{} was built with a newer GCC than the link's libstdc++, which lacks {}", user, shown),
                {},
                {{"link with the newer compiler"}}});
    if (contains(name, "std::__1::"))
      result.add({cause::cxx_abi_mismatch,
                  formatted("{} was built for libc++, and the link has libstdc++", user),
                  {},
                  {{"give every step the same -stdlib"}}});
    if (contains_any(name, {"__throw_bad_array_new_length", "ios_base_library_init", "_M_replace_cold",
                            "__cxa_call_terminate", "exception_ptr::_M_"}))
      result.prefer(cause::link_runtime_too_old);
    if (contains(name, "filesystem"))
      result.suspects.front().fixes = {{"with GCC 8 or older, add -lstdc++fs at the end"}};
    return result;
  }
  // With the command at hand, a well-known name is either left out, named too early, or taken from another release.
  if (const LoggedCommand* command = scene.log.command_for(scene.message); command && !library.empty()) {
    const auto option = std::ranges::find_if(command->words, [&](const std::string& word) {
      return word == "-l" + library || word == "-l" + library + "_static" ||
             starts_with_any(name_of(word), {"lib" + library + ".", "lib" + library + "_static."});
    });
    const auto is_code = [](const std::string& word) {
      return !word.starts_with('-') && contains_any(word, {".c", ".o", ".a"});
    };
    if (option == command->words.end() ||
        (std::any_of(option + 1, command->words.end(), is_code) && !contains(command->words.front(), "nvcc"))) {
      add_plain();
    } else {
      result.add({cause::wrong_library_first,
                  formatted("`-l{}` finds another release than the headers are of, and it lacks {}", library, shown),
                  {},
                  {{"put the -L that belongs to the headers first"}}});
      result.add({cause::library_order,
                  formatted("the library with {} stands before a file that needs it", shown),
                  {},
                  {{"put it at the end of the command"}}});
    }
    return result;
  }
  if (contains_any(symbol, {"cxx11", "std::string", "std::basic_string"}) ||
      (contains(symbol, "std::__1::") && !scene.log.mac))
    result.add({cause::link_name_mismatch,
                formatted("the library that should define {} was built with another C++ ABI", shown),
                {contains(symbol, "std::__1::") ? "the caller uses libc++"
                                                : formatted("the caller was compiled with _GLIBCXX_USE_CXX11_ABI={}",
                                                            contains(symbol, "cxx11") ? 1 : 0)},
                {{"build both with the same -D_GLIBCXX_USE_CXX11_ABI and -stdlib"}}});
  add_plain();
  if (symbol.starts_with("vtable for"))
    result.suspects.back().evidence = {"a class's vtable lies with its first virtual function that is not inline"};
  if (!scene.log.mac && scene.message.tool == "GNU ld" && result.suspects.size() < 2)
    result.add({cause::library_order,
                formatted("the library with {} stands before the file that needs it", shown),
                {},
                {{"put each library behind its users"}}});
  if (contains(symbol, "(") && !contains(name, "::"))
    result.add({cause::link_name_mismatch,
                formatted("{} is a C function, and its header lacks extern \"C\"", shown),
                {},
                {{"wrap the declaration in extern \"C\""}}});
  result.add(
      {cause::wrong_library_first,
       formatted("the link takes another release of the library than the headers are of, and it lacks {}", shown),
       {},
       {{"put the -L that belongs to the headers first"}}});
  return result;
}

Suspicion link_suspects(const Scene& scene) {
  Suspicion result;
  const std::string &file = scene["file"], &symbol = scene["symbol"], &why = scene.message.any_of({"why", "defect"});
  const auto bad_input = [&](BadLinkInput::Why reason, std::string detail) {
    auto& input = add_link_symptom<BadLinkInput>(result, scene);
    input.why = reason;
    input.path = input.written = or_else(file, "an input");
    input.detail = std::move(detail);
  };
  switch (scene.message.kind) {
    case Said::indirect_library: {
      auto& undefined = add_link_symptom<UndefinedSymbols>(result, scene);
      undefined.referrer = scene["user"];
      undefined.indirect_provider = or_else(scene["provider"], "a library that another one needs");
      undefined.symbols = {{symbol.substr(0, symbol.find('@'))}};
      break;
    }
    case Said::duplicate_symbol: add_link_symptom<DuplicateSymbols>(result, scene).symbols = {symbol}; break;
    case Said::not_pic: {
      auto& code = add_link_symptom<NotPic>(result, scene);
      code.file = or_else(file, "an object");
      code.relocation = scene["relocation"];
      auto build = build_of(scene);
      build->product = scene["output"] == "PIE" ? Product::pie : Product::shared;
      code.build = build;
      break;
    }
    case Said::overflow: add_link_symptom<RelocationOverflow>(result, scene).relocation = scene["relocation"]; break;
    case Said::dependency_missing: return with_missing_dependency(scene, scene.message);
    case Said::majors_conflict:
      result.add(
          {cause::other_major_installed,
           formatted("two versions of one library meet in the link: {} and {}", ticked(scene["library"]),
                     ticked(scene["other"])),
           {},
           {{formatted("take a build of {} that uses the same version as the rest", name_of(scene["needer"]))}}});
      break;
    case Said::device_undefined:
      result.add(
          {scene.message.has("whole_program") ? cause::device_link_missing : cause::library_left_out,
           formatted("the device code uses {}, which no input of the device link defines", ticked(demangled(symbol))),
           {"device code can call into another file only if both are compiled with -rdc=true, and nvlink reads only "
            "objects and static libraries"},
           {{"compile with -rdc=true, and give the object or static library that defines it to the device link too"}}});
      break;
    case Said::linker_too_old: {
      const bool is_lto = scene["linker"] == "lto1";
      bad_input(is_lto ? BadLinkInput::Why::lto : BadLinkInput::Why::too_new,
                is_lto ? formatted("has LTO code of version {}, and the compiler reads {}", scene["feature"],
                                   or_else(scene["expected"], "a newer one"))
                       : "has " + ticked(scene["feature"]));
      break;
    }
    case Said::input_skipped:
      bad_input(BadLinkInput::Why::other_platform, "is built for another processor or word size");
      break;
    default:
      if (why == "hidden") {
        auto& hidden = add_link_symptom<HiddenSymbol>(result, scene);
        hidden.symbol = symbol;
        hidden.file = file;
      } else if (why == "nvcc_input") {
        auto& rejected = add_link_symptom<ArgumentRejected>(result, scene);
        rejected.argument = file;
        rejected.tool = "nvcc";
      } else if (why == "version_script" || why == "tls") {
        result.add({cause::symbol_defined_nowhere,
                    formatted("{} {}", ticked(symbol),
                              why == "tls" ? "is thread-local in one input and not in another"
                                           : "and the version script do not agree"),
                    {},
                    {{why == "tls" ? "declare it through its own header everywhere"
                                   : "make the script and the sources name the same symbols and versions"}}});
      } else if (why == "processor") {
        bad_input(
            BadLinkInput::Why::other_platform,
            formatted("is built for {}", leading_number(scene["have"]) ? "ELF machine " + scene["have"]
                                                                       : or_else(scene["have"], "another processor")));
      } else {
        using enum BadLinkInput::Why;
        bad_input(why == "no_index"     ? no_index
                  : why == "static"     ? shared_in_static_link
                  : why == "lto_plugin" ? lto
                  : why == "program"    ? program
                  : why == "thin"       ? missing
                                        : not_linkable,
                  why == "text"    ? "is text, such as a Git LFS pointer or a flattened symlink, and no library"
                  : why == "short" ? "is cut short"
                                   : "");
      }
  }
  return result;
}

}  // namespace ldcuda
