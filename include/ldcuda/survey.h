#pragma once

#include <ldcuda/text.h>

namespace ldcuda {

// The two tables of `doctor`. An empty text is unknown or none.
struct Survey {
  struct Install {
    std::string kind;  // "toolkit", "cudnn", "driver", "stub", "kernel", "gpu" or "framework".
    std::string version;
    std::string version_source;
    std::string installed_by;
    std::string path;
    std::string cuda;    // A toolkit's release, what cuDNN or a framework is built for, the highest that a driver runs.
    std::string detail;  // A GPU's model, a framework's name.
  };

  // The copy that this shell gets.
  struct Choice {
    std::string what;  // "nvcc", "runtime", "cuBLAS", "cuDNN", "driver".
    std::string version;
    std::string path;
    std::string why;
  };

  std::string system;  // The distribution, the kernel and the processor.
  std::vector<Install> installs;
  std::vector<Choice> in_effect;
  std::optional<std::vector<Choice>> loaded;  // By a running process. `why` says whether the file is still there.
  std::vector<std::pair<std::string, std::string>> variables;  // Those that bear on CUDA.
};

}  // namespace ldcuda
