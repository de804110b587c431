#include <ldcuda/rule.h>

#include "src/logs/log.h"

namespace ldcuda::rules::second_copy_aborts {

constexpr std::string_view docs = R"(Two copies of a library that must be alone are loaded into one process.

OpenMP runtimes, protobuf and LLVM notice a second copy of themselves, and stop. Packages from pip and conda that each
bring their own are the usual reason. Only a log shows this.)";

static void check(const Facts&, const Symptom& symptom, Findings& out) {
  const Message* message = reported_as(symptom, Said::loaded_twice);
  if (!message) return;
  const std::string &library = (*message)["library"], &other = (*message)["other"];
  out.add(
      {.title = library == other ? formatted("two copies of `{}` are loaded into one process", library)
                                 : formatted("two copies of one runtime are loaded: `{}` and `{}`", library, other),
       .evidence = {contains(library, "omp")
                        ? "KMP_DUPLICATE_LIB_OK only hides it, and two OpenMP runtimes may give wrong results"
                        : ""},
       .proposals = {{"install the packages that bring it from one source, all from conda-forge or all from pip"}}});
}

extern const Rule rule{"second-copy-aborts", Family::wrong_copy, Rank::exact, docs, check};

}  // namespace ldcuda::rules::second_copy_aborts
