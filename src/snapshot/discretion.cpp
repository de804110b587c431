#include "src/snapshot/discretion.h"

#include <ldcuda/path.h>

#include <algorithm>

#include "src/nearby/variable_names.h"

namespace ldcuda {
namespace {

using Patterns = std::initializer_list<std::string_view>;

bool matches_any(std::string_view name, Patterns patterns) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) { return matches_glob(pattern, name); });
}

bool sounds_secret(std::string_view name) {
  return matches_any(lower(name), {"*token*", "*secret*", "*passw*", "*pwd*", "*key*", "*auth*", "*credential*",
                                   "*cookie*", "*licen*"});
}

bool is_read_by_tools(std::string_view name) {
  return matches_any(name, {"PATH",
                            "HOME",
                            "SHELL",
                            "TMPDIR",
                            "SUDO_USER",
                            "LD_LIBRARY_PATH",
                            "LD_PRELOAD",
                            "LD_AUDIT",
                            "LD_RUN_PATH",
                            "LD_BIND_NOW",
                            "GLIBC_TUNABLES",
                            "DYLD_*",
                            "LIBRARY_PATH",
                            "CPATH",
                            "C_INCLUDE_PATH",
                            "CPLUS_INCLUDE_PATH",
                            "CC",
                            "CXX",
                            "CUDACXX",
                            "CUDAHOSTCXX",
                            "CUDAARCHS",
                            "NVCC_CCBIN",
                            "CUDA_HOME",
                            "CUDA_PATH",
                            "CUDA_ROOT",
                            "CUDA_VERSION",
                            "CUDA_VISIBLE_DEVICES",
                            "CUDA_DEVICE_ORDER",
                            "CUDA_FORCE_PTX_JIT",
                            "CUDA_DISABLE_PTX_JIT",
                            "CUDA_MODULE_LOADING",
                            "CUDNN_*PATH",
                            "CUDNN_HOME",
                            "CUDNN_ROOT",
                            "CUDAToolkit_ROOT",
                            "NVHPC_CUDA_HOME",
                            "DYLIB_*PATH",
                            "CUDNN_LIB_CONFIG",
                            "NVIDIA_VISIBLE_DEVICES",
                            "NVIDIA_DRIVER_CAPABILITIES",
                            "TORCH_CUDA_ARCH_LIST",
                            "CONDA_PREFIX",
                            "CONDA_EXE",
                            "MAMBA_EXE",
                            "VIRTUAL_ENV",
                            "PYTHONPATH",
                            "PYTHONHOME",
                            "PYTHONNOUSERSITE",
                            "PYENV_VERSION",
                            "SDKROOT",
                            "MACOSX_DEPLOYMENT_TARGET",
                            "LOADEDMODULES",
                            "MODULEPATH"});
}

// A misspelt variable is a cause of its own.
bool is_misspelling(const std::string& name) {
  const Strings meant{"LD_LIBRARY_PATH",
                      "LD_LIB_PATH",
                      "LD_PATH",
                      "LD_LIBRARY",
                      "LD_PRELOAD",
                      "DYLD_LIBRARY_PATH",
                      "DYLD_FALLBACK_LIBRARY_PATH",
                      "DYLD_FRAMEWORK_PATH",
                      "DYLD_INSERT_LIBRARIES",
                      "CUDA_HOME",
                      "CUDA_PATH",
                      "CUDA_VISIBLE_DEVICES",
                      "NVIDIA_VISIBLE_DEVICES",
                      "CUDA_DEVICE_ORDER",
                      "CUDA_LAUNCH_BLOCKING",
                      "CUDA_MODULE_LOADING",
                      "TORCH_CUDA_ARCH_LIST"};
  return std::ranges::any_of(meant, [&](const std::string& each) {
    return is_nearly_variable(name, each) && lower(name)[0] == lower(each)[0];
  });
}

// FOO_HOME is a hint where to look. Of its value, only the folders that hold libraries say anything.
Strings install_folders(const Machine& machine, const std::string& name, const std::string& value) {
  if (!matches_any(name, {"*HOME*", "*ROOT*", "*PATH*", "*DIR*", "*PREFIX*", "*LIB*"}) || name.starts_with("XDG_"))
    return {};
  Strings folders = words(value, ":;");
  std::erase_if(folders, [&](const std::string& folder) {
    return std::ranges::none_of(machine.files->list(machine.absolute(folder)).entries, [](const FolderEntry& each) {
      return matches_any(each.name, {"lib*", "*.so", "*.so.*", "targets", "usr", "include"});
    });
  });
  return folders;
}

// A macro's value may be anything.
std::string without_macro_values(const std::string& flags) {
  Strings kept = words(flags);
  std::erase_if(kept, [](const std::string& flag) {
    return !matches_any(flag, {"-I*", "-L*", "-l*", "-Wl,*", "/*", "-isystem*", "--sysroot*", "-std=*", "-m*", "-arch*",
                               "-gencode*", "-ccbin*", "-D_GLIBCXX_USE_CXX11_ABI=?"});
  });
  return join(kept, " ");
}

// Keeps the numbers of the lines, by leaving the others empty.
template <typename Keep>
std::string only_lines(const std::string& text, Keep keep) {
  Strings all = split(text, "\n");
  for (std::string& line : all) line = keep(line);
  while (!all.empty() && all.back().empty()) all.pop_back();
  return join(all, "\n") + "\n";
}

std::string lines_like(const std::string& text, Patterns patterns) {
  Strings kept = lines(text);
  std::erase_if(kept, [&](const std::string& line) { return !matches_any(trim(line), patterns); });
  return join(kept, "\n") + "\n";
}

std::string libraries_and_packages(const std::string& record) {
  Strings kept = lines(lines_like(record, {"/*", "*.so,*", "*.so.*", "*/__init__.py,*"}));
  std::erase_if(kept, [](const std::string& line) { return matches_glob("*/*/__init__.py,*", line); });
  return join(kept, "\n") + "\n";
}

// Of a shell's start-up file: the settings of the loader's path, and of the folders that those are built from.
std::string library_path_settings(const std::string& text) {
  const std::string uses = lines_like(text, {"*LD_LIBRARY_PATH=*"});
  return only_lines(text, [&](const std::string& line) {
    const Strings parts = words(line, " \t\r;");
    const std::size_t first = !parts.empty() && parts[0] == "export" ? 1 : 0;
    if (parts.size() <= first) return std::string();
    const std::string name = split(parts[first], "=")[0];
    const bool used = (contains(uses, "$" + name) || contains(uses, "${" + name)) && contains(parts[first], "/");
    return name == "LD_LIBRARY_PATH" || (used && !sounds_secret(name)) ? (first == 1 ? "export " : "") + parts[first]
                                                                       : "";
  });
}

// The words of a shell line, with their quotes, up to a comment or the end of its first command.
Strings shell_words(const std::string& line) {
  Strings all{""};
  std::string closers;
  for (const char next : line) {
    if (closers.empty() && (next == ';' || (next == '#' && all.back().empty()))) break;
    if (closers.empty() && (next == ' ' || next == '\t')) {
      all.emplace_back();
      continue;
    }
    all.back() += next;
    if (closers.ends_with(next)) {
      closers.pop_back();
    } else if (next == '(' || next == '"' || next == '\'' || next == '`') {
      closers += next == '(' ? ')' : next;
    }
  }
  std::erase(all, "");
  return all;
}

// Of one line of a wrapper script: the paths that it sets, and the program that it starts, without its arguments.
std::string launch_in(const std::string& line) {
  if (const std::size_t banner = line.find("tools, release "); banner != std::string::npos)
    return "# tools, release " + words(line.substr(banner + 15) + " ?", ", \"'")[0];
  // pip's second line, for an interpreter whose path a #! line cannot hold.
  constexpr std::string_view trampoline = "'''exec' ";
  if (line.starts_with(trampoline)) {
    const Strings command = shell_words(line.substr(trampoline.size()));
    return command.empty() ? "" : std::string(trampoline) + command.front();
  }
  Strings kept;
  for (const std::string& word : shell_words(line)) {
    const bool is_path = (contains(word, "/") || contains(word, "$")) && !contains(word, "://");
    if (matches_any(word, {"exec", "export", "unset", "env", "*/env"})) {
      kept.push_back(word);
    } else if (const std::size_t equals = word.find('='); equals != std::string::npos) {
      const bool is_folder = matches_any(trim(word.substr(equals + 1), "\"'"), {"/*", "./*", "../*", "$*", "`*"});
      if (is_folder && is_path && !sounds_secret(word)) kept.push_back(word);
    } else {
      if (!kept.empty() || matches_any(trim(word, "\"'"), {"/*", "./*", "../*", "$*"})) kept.push_back(word);
      break;
    }
  }
  return join(kept, " ");
}

std::string script_outline(const std::string& text) {
  Strings kept{text.substr(0, text.find('\n'))};
  if (!matches_any(trim(kept[0]), {"*sh", "*sh *"})) return kept[0] + "\n";
  // A here-document is data, whatever it looks like.
  for (const std::string& line : lines(replace_all(text.substr(0, text.find("<<")), "\\\n", " ")))
    if (std::string launch = launch_in(line); !launch.empty()) kept.push_back(std::move(launch));
  return join(kept, "\n") + "\n";
}

// Of a Python module: what it imports, and whether it opens NVIDIA's wheels.
std::string python_outline(const std::string& text) {
  std::string kept = only_lines(text, [](const std::string& line) {
    const std::string code = line.substr(0, line.find_first_of("#;"));
    const bool imports =
        matches_any(trim(code), {"import *", "from * import *"}) && code.find_first_of("\"'=:") == std::string::npos;
    return imports || matches_any(code, {"cuda = *", "cuda: *"}) ? code : "";
  });
  for (const std::string_view mark : {"nvidia", "pathfinder", "/proc/self/maps", "CDLL", "LoadLibrary", ".so"})
    if (contains(text, mark)) kept += formatted("# {}\n", mark);
  return join(words(kept, "\n"), "\n") + "\n";
}

}  // namespace

Environment variables_to_record(const Machine& machine) {
  Environment kept;
  for (const auto& [name, value] : machine.env.all()) {
    if (sounds_secret(name)) continue;
    if (is_read_by_tools(name) || is_misspelling(name)) {
      kept.set(name, value);
    } else if (matches_any(name, {"CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "NVCC_*_FLAGS"})) {
      kept.set(name, without_macro_values(value));
    } else if (matches_any(name, {"JPY_PARENT_PID", "JPY_SESSION_NAME", "SLURM_JOB_ID", "WSL_DISTRO_NAME"})) {
      kept.set(name, "");  // Only that it is set matters.
    } else if (const Strings folders = install_folders(machine, name, value); !folders.empty()) {
      kept.set(name, join(folders, ":"));
    }
  }
  return kept;
}

std::optional<std::string> text_to_record(const std::string& path, const std::string& text) {
  const std::string name = name_of(path);
  if (text.starts_with("#!")) return script_outline(text);
  if (matches_glob("__editable__*finder.py", name)) return lines_like(text, {"MAPPING*"});
  if (path.ends_with("/tensorflow/python/platform/build_info.py")) return lines_like(text, {"build_info = *"});
  if (name.ends_with(".py")) return python_outline(text);
  if (name.ends_with(".pth"))
    return only_lines(
        text, [](const std::string& line) { return contains(line, " ") && !line.starts_with('/') ? "" : line; });
  if (contains(path, "ld.so.conf") || name == "ld.so.preload" || matches_glob("ld-musl-*.path", name))
    return only_lines(text, [](const std::string& line) { return line.substr(0, line.find('#')); });
  if (name == "pyvenv.cfg") return lines_like(text, {"home*", "version*", "include-system-site-packages*"});
  if (name == "os-release") return lines_like(text, {"PRETTY_NAME=*", "ID=*", "ID_LIKE=*", "VERSION_ID=*"});
  if (name == "METADATA")
    return lines_like(text, {"Name: *", "Version: *", "Requires-Dist: nvidia-*", "Requires-Dist: cuda-*",
                             "Requires-Dist: torch*", "Requires-Dist: tensorflow*", "Requires-Dist: jax*"});
  if (name == "environments.txt") return lines_like(text, {"/*"});
  if (name == "RECORD") return libraries_and_packages(text);
  if (name.ends_with(".h"))
    return lines_like(text, {"#*define *_VERSION*", "#*define *_MAJOR*", "#*define *_MINOR*", "#*define *_PATCH*",
                             "#*error*version*"});
  if (name == "information" && is_under(path, "/proc/driver/nvidia"))
    return lines_like(text, {"Model:*", "GPU Excluded:*", "Device Minor:*"});
  if (is_under(path, "/proc/sys/fs/binfmt_misc")) return lines_like(text, {"enabled", "magic *"});
  constexpr std::size_t largest_version_file = 16384;
  if (matches_any(name, {"version", "version.txt", "version.json", ".python-version", "osrelease", "nv_tegra_release",
                         "SystemVersion.plist"}))
    return text.size() <= largest_version_file ? std::optional(text) : std::nullopt;
  if (matches_any(name, {".*rc", ".*profile", ".zshenv", "profile", "environment", "*.sh", "*rc", "activate"}))
    return library_path_settings(text);
  return std::nullopt;
}

}  // namespace ldcuda
