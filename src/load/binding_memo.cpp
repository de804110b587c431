#include "src/load/binding_memo.h"

#include <algorithm>
#include <mutex>

namespace ldcuda {

bool BindingMemo::knows(const Image& needer) const {
  const std::shared_lock lock(mutex_);
  return bindings_.contains(&needer);
}

std::optional<std::size_t> BindingMemo::recall(const Image& needer, const Binding& wanted, const Scope& scope) const {
  const std::shared_lock lock(mutex_);
  const auto known = bindings_.find(&needer);
  if (known == bindings_.end()) return std::nullopt;
  const auto in_scope = [&](const Image* image) {
    return std::ranges::find(scope, image, &Object::image) != scope.end();
  };
  for (const Binding& binding : known->second)
    if (binding.loader == wanted.loader && binding.expected == wanted.expected &&
        std::ranges::all_of(binding.definers, in_scope))
      return binding.symbols;
  return std::nullopt;
}

void BindingMemo::note(const Image& needer, Binding binding) {
  constexpr std::size_t most_for_one_file = 8;
  const std::scoped_lock lock(mutex_);
  std::vector<Binding>& known = bindings_[&needer];
  if (known.size() < most_for_one_file) known.push_back(std::move(binding));
}

}  // namespace ldcuda
