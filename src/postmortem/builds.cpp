// A build stops before the link: a header, a tool or a package is missing, or the compiler refuses.
#include "src/cuda/tables.h"
#include "src/link/symptoms.h"
#include "src/postmortem/suspects.h"

namespace ldcuda {
namespace {

Proposal ask_the_doctor() {
  return {"to decide, run this where it failed; it lists every toolkit and cuDNN", {}, "ldcuda doctor"};
}

bool is_cuda_header(const std::string& header) {
  return starts_with_any(header, {"cuda",    "cublas",       "cusparse",      "cusolver",
                                  "curand",  "cufft",        "cupti",         "cub/",
                                  "thrust/", "nv/",          "nvrtc",         "nvtx",
                                  "nvml",    "crt/",         "driver_types",  "cooperative_groups",
                                  "npp",     "vector_types", "device_launch", "host_defines"});
}

// A program that toolchains are made of. Any other that is missing is no matter of linking or loading.
bool is_build_tool(const std::string& name) {
  const std::string base = name.substr(0, name.find_last_not_of("-.0123456789") + 1);
  return has(words("nvcc ptxas cicc fatbinary nvlink cudafe++ cuobjdump libdevice libnvvm gcc g++ cc c++ cc1plus cc "
                   "clang clang++ cl.exe gfortran ld lld ld.lld gold mold as"),
             base) ||
         contains_any(base, {"-linux-gnu-g", "-linux-gnu-c"});
}

// A build script has looked at the release, and refuses it.
Suspicion newer_release_suspects(const Scene& scene) {
  const std::string &product = scene["library"], wanted = product + " " + scene["needs"];
  if (!has({"cuda", "cudnn", "nvcc", "nccl"}, lower(product))) return {};
  return {{{cause::compiler_too_old,
            formatted("the build needs {} or later, and the installed one is older", wanted),
            {"the CUDA that nvidia-smi shows is the driver's; a build goes by `nvcc -V`"},
            {{formatted("install {} or later", wanted)}}},
           {cause::mixed_installs_in_build,
            formatted("an older {} comes before the right one", product),
            {"Debian's /usr/bin/nvcc often does"},
            {{"put the newer toolkit's bin folder first on PATH, and point CUDA_HOME at it"}}},
           {cause::other_cuda_installed,
            formatted("this release of the project is for another major version of {}", product),
            {},
            {{"take an earlier release of it"}}}},
          false,
          formatted("the build found no {} or later", wanted),
          ask_the_doctor()};
}

}  // namespace

Suspicion header_missing_suspects(const Scene& scene) {
  const std::string& header = scene["header"];
  const std::string shown = ticked(header);
  if (scene.message.has("needs_header_name") && !contains(name_of(header), ".h")) return {};
  Suspicion result{.certain = formatted("no folder that the compiler searches has {}", shown),
                   .decider = scene.check_again()};
  if (name_of(header) == "Python.h" || name_of(header) == "pyconfig.h")
    return {{{cause::header_not_installed,
              formatted("Python's development headers, with {}, are not installed", shown),
              {},
              {{"install python3-dev (dnf: python3-devel), for the Python release that runs the build"}}}}};
  if (starts_with_any(header, {"THC/", "TH/"})) {
    const Proposals fixes{{"port the extension to ATen's headers, or build it with torch 1.10 or older"}};
    result.add({cause::removed_from_toolkit,
                formatted("the source includes {}, which PyTorch removed in 1.11", shown),
                {},
                fixes});
    result.add({cause::framework_release_mismatch,
                formatted("the extension is written for an older PyTorch, which had {}", shown),
                {},
                fixes});
    return result;
  }
  if (has({"math_functions.hpp", "nvToolsExt.h", "dynlink_nvcuvid.h", "nvcuvid.h", "texture_fetch_functions.h"},
          name_of(header)))
    result.add({cause::removed_from_toolkit,
                formatted("the source includes {}, which newer CUDA toolkits have moved or dropped", shown),
                {},
                {{"update the project, or build with the toolkit that it was written for"}}});
  if (contains(scene["source"], "command-line") && header == "cuda_runtime.h") {
    auto& missing = result.add_symptom<HeaderMissing>();
    missing.build = build_of(scene);
    missing.header = header;
    missing.includer = "<command-line>";
  }

  const bool of_cudnn = header.starts_with("cudnn"), of_cuda = is_cuda_header(header);
  const Suspect elsewhere{
      cause::header_not_searched,
      formatted("{} is installed, in a folder that no -I names", shown),
      {of_cudnn ? "pip keeps it in site-packages/nvidia/cudnn/include"
       : of_cuda
           ? "only nvcc adds the toolkit's include folder by itself; conda keeps it under targets/x86_64-linux/include"
           : ""},
      {{"add -I with its folder, or put that on CPATH"}}};
  const Suspect absent{
      cause::header_not_installed,
      formatted("the development package with {} is not installed", shown),
      {of_cudnn  ? "cuDNN is a download of its own, and its headers are apart from its libraries"
       : of_cuda ? "run-time images and packages have no headers, and conda has a -dev package for each CUDA library"
                 : ""},
      {{of_cuda ? "install the whole CUDA toolkit, or use a devel image"
                : "install the package that has it; its name ends in -dev or -devel"}}};
  result.add(of_cuda ? elsewhere : absent);
  result.add(of_cuda ? absent : elsewhere);
  if (header == "cudnn_version.h")
    result.add({cause::other_major_installed,
                "the build expects cuDNN 8 or later, which has `cudnn_version.h`, and finds an older one",
                {},
                {{"install cuDNN 8 or later, and copy all its headers"}}});
  return result;
}

Suspicion tool_missing_suspects(const Scene& scene) {
  const std::string &written = scene["tool"], &variable = scene["variable"];
  const std::string tool = name_of(written), shown = ticked(tool);
  if (scene.message.has("runtime") || tool.starts_with("nvidia-container"))
    return {{{cause::tool_not_installed,
              formatted("{} has no NVIDIA Container Toolkit, so it cannot give a container the driver",
                        or_else(scene["runtime"], "the container engine")),
              {"the driver alone is not enough, and Docker Desktop on Linux has no GPU support"},
              {{"install nvidia-container-toolkit on the host; then, for Docker",
                {},
                "sudo nvidia-ctk runtime configure --runtime=docker && sudo systemctl restart docker"}}}}};
  if (!is_build_tool(tool) && variable.empty() && !scene.message.has("linker")) return {};
  const bool of_cuda = contains_any(tool, {"nv", "ptxas", "cicc", "cu", "libdevice", "fatbinary"});
  Suspicion result{.certain = formatted(
                       "{} was not found{}", ticked(written),
                       variable.empty() || variable == "XLA_FLAGS" ? "" : ", and " + variable + " does not lead to it"),
                   .decider = of_cuda ? ask_the_doctor() : scene.check_again()};
  if (has({"cicc", "cudafe++", "fatbinary"}, tool))
    result.add({cause::nvcc_without_toolkit,
                formatted("nvcc does not find its own toolkit, so {} is missing", shown),
                {"nvcc finds its tools from the path that it is called by, and a symlink or a copy breaks that"},
                {{"put the toolkit's own bin folder first on PATH"}}});

  Proposal reach{
      formatted("put its folder on PATH{}", variable.empty() || variable == "PATH" ? "" : ", or set " + variable)};
  if (variable == "XLA_FLAGS") {
    reach = {"name the folder above nvvm/libdevice and bin/ptxas",
             {},
             "export XLA_FLAGS=--xla_gpu_cuda_data_dir=\"${CUDA_HOME:-/usr/local/cuda}\""};
  } else if (of_cuda) {
    reach = {formatted("put the toolkit's bin folder on PATH{}; for a toolkit in the usual place",
                       variable.starts_with("CMAKE") ? ", or set CUDACXX or " + variable : ""),
             {},
             "export CUDA_HOME=/usr/local/cuda PATH=/usr/local/cuda/bin:\"$PATH\""};
  }
  const Suspect elsewhere{
      cause::tool_not_on_path,
      formatted("{} is installed, where the build does not look", shown),
      {of_cuda ? "NVIDIA's installers do not put the CUDA toolkit on PATH, and sudo and IDEs drop what a shell added"
               : ""},
      {reach}};
  const Suspect absent{
      cause::tool_not_installed,
      formatted("{} is not installed", shown),
      {of_cuda
           ? "it comes with nvcc in the CUDA toolkit; the driver, run-time images and PyTorch's packages do not have it"
       : tool == "cc1plus" ? "it comes with g++, which must be of the same release as gcc"
                           : ""},
      {{of_cuda ? "install the CUDA toolkit (conda: cuda-nvcc), or use a devel image"
                : formatted("install {}", tool == "cc1plus" ? "g++" : tool)}}};
  const bool is_likely_there = of_cuda && !scene.log.container && variable != "CUDA_HOME";
  result.add(is_likely_there ? elsewhere : absent);
  result.add(is_likely_there ? absent : elsewhere);
  if (scene.message.has("vague"))
    result.add({cause::host_compiler_too_new,
                "nvcc is there, and fails its first test with this host compiler",
                {},
                {{"name an older g++ in CUDAHOSTCXX"}}});
  return result;
}

Suspicion package_missing_suspects(const Scene& scene) {
  const std::string &package = scene["package"], by = or_else(scene["by"], "CMake");
  const bool by_cmake = by == "CMake";
  Suspicion result{
      .certain = formatted("{} did not find {}{}", by, package,
                           scene.message.has("parts") ? ", for want of " + shortened(scene["parts"], 160) : ""),
      .decider =
          starts_with_any(lower(package), {"cud"}) ? ask_the_doctor()
          : by_cmake
              ? Proposal{"to decide, configure again with `cmake --debug-find`, which lists each place that it tries"}
              : Proposal{"to decide, see whether its .pc file is there",
                         {},
                         "find / -name " + shell_word(package + ".pc") + " 2>/dev/null"}};
  if (contains_any(package, {"cublas_device", "nppi_LIBRARY", "nvToolsExt", "nppicom"}))
    return {{{cause::removed_from_toolkit,
              formatted("the build looks for {}, a library that newer CUDA toolkits no longer have", package),
              {},
              {{"use a newer CMake and a newer release of the project"}}}}};
  if (scene.message.has("found") && leading_number(scene["found"]))
    result.add({cause::other_major_installed,
                formatted("CMake found {} {}, and the project needs {}", package, scene["found"], scene["wanted"]),
                {},
                {{"install that release, and point CMake at it"}}});
  result.add({cause::link_folder_not_searched,
              formatted("{} is installed, where {} does not look", package, by),
              {},
              {{by_cmake ? "add its prefix to CMAKE_PREFIX_PATH, and configure again in an empty folder"
                         : "add the folder of its .pc file to PKG_CONFIG_PATH"}}});
  result.add({cause::link_library_not_installed,
              formatted("the development files of {} are not installed", package),
              {},
              {{"install them; the package's name ends in -dev or -devel"}}});
  if (!by_cmake) result.prefer(cause::link_library_not_installed);
  return result;
}

Suspicion name_unknown_suspects(const Scene& scene) {
  if (scene.message.has("needs")) return newer_release_suspects(scene);
  const std::string &symbol = scene["symbol"], shown = ticked(symbol);
  const std::string product = or_else(scene["framework"], lower(symbol).starts_with("cudnn") ? "cuDNN"
                                                          : symbol.starts_with("nccl")       ? "NCCL"
                                                                                             : "CUDA");
  Suspicion result{
      .certain = formatted("the headers that the compiler read {} {}",
                           scene.message.has("changed") ? "do not fit the source's use of" : "do not declare", shown),
      .decider = ask_the_doctor()};
  result.add({cause::removed_from_toolkit,
              formatted("the source's use of {} is written for another release of {}", shown, product),
              {scene.message.has("dropped") ? formatted("CUDA {} dropped it", scene["dropped"]) : ""},
              {{formatted("build with the {} that the project names, or take a release of the project for this one",
                          product)}}});
  if (scene.message.has("framework")) {
    result.add({cause::framework_release_mismatch,
                formatted("the extension needs an older {} than the one that is installed", product),
                {},
                {{"install that release, or port the extension"}}});
  } else if (!scene.message.has("dropped")) {
    result.add({cause::mixed_installs_in_build,
                formatted("the headers of another {} come first on the include path", product),
                {},
                {{"point CUDA_HOME, CUDA_PATH and -I at one install"}}});
    result.add({cause::other_cuda_installed,
                formatted("the only {} that is installed is of another release than the source needs", product),
                {},
                {{formatted("install the {} that the project names", product)}}});
  }
  return result;
}

Suspicion compiler_suspects(const Scene& scene) {
  Suspicion result;
  const std::string &tool = scene["tool"], &option = scene["option"];
  if (scene.message.kind == Said::option_unknown) {
    if (scene.message.has("needs_build_tool") && !is_build_tool(name_of(tool)) && !name_of(tool).ends_with("ld"))
      return {};
    if (scene.message.has("dated"))
      return {{{cause::compiler_too_old,
                formatted("the assembler is older than the compiler, and does not know {}", ticked(option)),
                {},
                {{"put a newer binutils first on PATH, or leave out -march=native"}}}}};
    const bool is_for_host =
        scene.message.has("twice") ||
        (name_of(tool) == "nvcc" && starts_with_any(trim(option, "-"), {"W", "pthread", "f", "rdynamic", "m"}));
    if (!is_for_host)
      result.add({cause::compiler_too_old,
                  formatted("this {} is too old for the option {}, or of another kind than the build expects",
                            name_of(tool), ticked(option)),
                  {},
                  {{"use the toolchain that the project names, or take the option out"}}});
    auto& rejected = result.add_symptom<ArgumentRejected>();
    rejected.build = build_of(scene);
    rejected.argument = option;
    rejected.tool = name_of(tool);
    result.certain = formatted("{} rejects {}", name_of(tool), ticked(option));
    result.decider = scene.check_again();
    return result;
  }
  if (scene.message.kind == Said::architecture_unknown) {
    if (scene.message.has("no_gpu"))
      return {{{cause::driver_not_installed,
                "the build asks the driver which GPU to compile for, and there is none",
                {"an image build never has one"},
                {{"name the architectures in TORCH_CUDA_ARCH_LIST, such as 8.0;8.6;9.0"}}}}};
    const bool is_tritons = tool == "ptxas" && scene.log.mentions("triton");
    auto& rejected = result.add_symptom<ArchitectureRejected>(
        {is_tritons ? "Triton runs a ptxas of its own, whatever toolkit is installed" : ""},
        is_tritons ? Proposals{{"point TRITON_PTXAS_PATH at the ptxas of a newer toolkit, or upgrade Triton"}}
                   : Proposals{});
    rejected.build = build_of(scene);
    rejected.architecture = or_else(scene["arch"], or_else(scene.log.clue("gpu"), "the GPU's architecture"));
    if (const auto arch = parse_gpu_arch(rejected.architecture); tool != "nvcc") {
      const ToolkitRelease* first = arch ? first_release_for(*arch) : nullptr;
      result.suspects.back().title =
          formatted("this {} does not know {}{}", tool, arch ? to_string(*arch) : rejected.architecture,
                    first ? ", which came with CUDA " + first->cuda : "");
      if (!arch)
        result.suspects.back().fixes.push_back(
            {"install a build of the framework for a CUDA release that supports this GPU"});
    }
    // nvcc checks an architecture itself before it hands it on.
    if (tool == "ptxas" && !is_tritons) {
      const Suspect mixed{
          cause::mixed_installs_in_build,
          formatted("the compiler knows {}, and runs the ptxas of another CUDA release",
                    or_else(scene["arch"], "the architecture")),
          {"Debian's /usr/bin/nvcc takes the first ptxas on PATH, which may be another toolkit's"},
          {{"take nvcc and ptxas from one toolkit: put its bin first on PATH, and name its nvcc in CUDACXX"}}};
      if (scene.log.mentions("#$ ptxas") || scene.log.mentions("/usr/bin/nvcc")) result.add_first(mixed);
      result.certain = formatted("ptxas rejects {}", rejected.architecture);
      result.decider = ask_the_doctor();
    }
    return result;
  }

  const int limit = leading_number(scene["limit"]).value_or(leading_number(scene["first"]).value_or(1) - 1);
  if (limit > 0) {
    auto& rejected = result.add_symptom<HostCompilerRejected>();
    rejected.build = build_of(scene);
    rejected.clang = scene["compiler"] == "clang";
    rejected.newest = limit;
    return result;
  }
  const auto [toolkit, sign] = scene.toolkit();
  const ToolkitRelease* release = toolkit_release(toolkit);
  result.add(
      {cause::host_compiler_too_new,
       formatted("the host compiler, {}{}, is too new for this nvcc", scene["compiler"],
                 scene.message.has("have") ? " " + scene["have"] : ""),
       {scene.message.has("sign") ? "the errors are in the compiler's own headers, which nvcc's front end cannot read"
                                  : "",
        scene["sign"] == "std_function.h"
            ? "GCC 11.2.1 and later meet this with CUDA 11.5 and older, as in Ubuntu 22.04's own packages"
            : "",
        release && !release->newest_gcc.empty() ? formatted("CUDA {} takes GCC up to {}", toolkit, release->newest_gcc)
                                                : ""},
       {{"install a newer CUDA toolkit, or give nvcc an older compiler with -ccbin (CMake: CUDAHOSTCXX)"}}});
  return result;
}

}  // namespace ldcuda
