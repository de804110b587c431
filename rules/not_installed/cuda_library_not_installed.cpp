#include "rules/support/cuda_rule.h"

namespace ldcuda::rules::cuda_library_not_installed {

constexpr std::string_view docs = R"(A library of the CUDA toolkit, or cuDNN, is not installed.

The soname says which toolkits have it. The driver brings none of these libraries, and cuDNN is no part of the toolkit.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const LibraryMissing* missing = plainly_missing(symptom);
  if (!missing) return;
  const std::string& name = missing->name();
  const auto range = toolkits_of_soname(name);
  const Process& process = *missing->process;
  if (!(range || (is_cudnn_library(name) && contains(name, ".so."))) ||
      !candidates_for(facts, process, *missing->search).empty() || !places_around(facts, process).gaps().empty())
    return;
  const std::string product =
      range ? range->shown() : formatted("cuDNN {}", major_of(name.substr(name.find(".so.") + 4)));
  out.add({.title = formatted("`{}`, of {}, is not installed", name, product),
           .evidence = {needed_by(*missing->search), where_searched(*missing->search),
                        formatted("nor is it in {} other likely folders", places_around(facts, process).all().size())},
           .proposals = ways_to_get_cuda_library(facts, &process, name),
           .cause = range ? "toolkit" : "cudnn",
           .subject = "`" + name + "`"});
}

extern const Rule rule{"cuda-library-not-installed", Family::not_installed, Rank::general, docs, check};

}  // namespace ldcuda::rules::cuda_library_not_installed
