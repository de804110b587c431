#include "rules/support/cuda_rule.h"

namespace ldcuda::rules::compat_driver_wins {

constexpr std::string_view docs = R"(A forward-compatibility `libcuda` is loaded where it cannot work.

`cuda-compat` lets a newer `libcuda` run on certain older kernel modules, and only on data-center GPUs. CUDA's
container images carry it. On a host whose driver is newer it gives error 803, and on other GPUs error 804.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* mismatch = cuda_symptom<DriverMismatch>(facts, symptom);
  if (!mismatch || !mismatch->compat) return;
  const Candidates drivers = real_drivers(facts, *mismatch);
  const Try* source = mismatch->search ? mismatch->search->result->source() : nullptr;
  const bool known = !mismatch->library_version.empty() && !mismatch->kernel_version.empty();
  const std::string_view why = mismatch->unsupported_gpu
                                   ? "it serves only data-center GPUs, and fails with error 804 on others"
                               : !known ? "it works only over certain older kernel modules"
                               : compare_versions(mismatch->library_version, mismatch->kernel_version) < 0
                                   ? "it is older than the kernel module, and fails with error 803"
                                   : "it does not support that branch of the kernel module, and fails with error 803";
  Proposals ways = drivers.empty() ? Proposals() : ways_to_reach(*mismatch->process, *mismatch->search, drivers);
  if (drivers.empty() || source->step != Step::ld_library_path)
    ways.push_back(mismatch->library.empty()
                       ? Proposal{"take CUDA's compat folder off LD_LIBRARY_PATH and out of ld.so.conf"}
                       : removing_from_search(facts, *mismatch, mismatch->library));
  out.add({.title = formatted("the forward-compatibility libcuda{} wins over the host's driver{}",
                              line_if(mismatch->library_version, " "), line_if(mismatch->kernel_version, " ")),
           .evidence = {mismatch->said, source ? how_it_won(*source) : line_if(mismatch->library, "it is "),
                        std::string(why), drivers.empty() ? "" : "the host's is " + drivers.front().path},
           .proposals = std::move(ways)});
}

extern const Rule rule{"compat-driver-wins", Family::driver_version, Rank::exact, docs, check};

}  // namespace ldcuda::rules::compat_driver_wins
