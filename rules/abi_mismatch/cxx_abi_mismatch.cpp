#include "rules/support/load_rule.h"
#include "src/nearby/lookalikes.h"

namespace ldcuda::rules::cxx_abi_mismatch {

constexpr std::string_view docs = R"(Two files disagree on what a `std::string` is.

libstdc++ has two, chosen by `_GLIBCXX_USE_CXX11_ABI`, and libc++ a third. Each gives a function that takes or returns
one another symbol name. Both sides must be built alike; for PyTorch, `torch.compiled_with_cxx11_abi()` says which it is.)";

static void check(const Facts&, const Symptom& symptom, Findings& out) {
  using Difference = Lookalike::Difference;
  const auto* unmet = symptom.as<Unmet>();
  const auto twin = unmet ? find_lookalike(*unmet) : std::nullopt;
  if (!twin || (twin->difference != Difference::string_abi && twin->difference != Difference::standard_library)) return;
  const std::string needer = unmet->needer->name(), definer = twin->definer->name();

  const bool by_macro = twin->difference == Difference::string_abi;
  const auto setting = [&](std::string_view symbol) -> std::string {
    if (by_macro) return formatted("-D_GLIBCXX_USE_CXX11_ABI={}", uses_new_string_abi(symbol) ? 1 : 0);
    return contains(symbol, "St3__1") ? "-stdlib=libc++" : "-stdlib=libstdc++";
  };
  out.add(
      {.title = formatted("`{}` and `{}` were built with different {}", needer, definer,
                          by_macro ? "settings of _GLIBCXX_USE_CXX11_ABI" : "C++ standard libraries"),
       .evidence = {formatted("{} needs `{}`", unmet->needer->path, twin->wanted->shown()),
                    formatted("{} defines `{}`", twin->definer->path, MissingSymbol{twin->name}.shown())},
       .proposals = {{formatted("build {} again with {}, as {} was", needer, setting(twin->name), definer)},
                     {formatted("get a build of {} that was made with {}", definer, setting(twin->wanted->name))}}});
}

extern const Rule rule{"cxx-abi-mismatch", Family::abi_mismatch, Rank::general, docs, check};

}  // namespace ldcuda::rules::cxx_abi_mismatch
