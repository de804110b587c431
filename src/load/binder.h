#pragma once

#include "src/host/sideline.h"
#include "src/load/symptoms.h"

// The lookup of symbols. Private to src/load.
namespace ldcuda {

bool binds_to(Libc libc, const std::vector<Export>& definitions, std::string_view version, bool exact = false);
// Null if the loader takes the import for unversioned.
const VersionNeed* need_of(const Process& process, const Object& needer, const Import& import);

// What came of one object's imports.
struct Bound {
  std::size_t symbols = 0;
  std::vector<std::pair<const Import*, Unmet::What>> misses;
  Gaps gaps;
};

class Binder;

// The lookups of one start or dlopen. Nearly all symbols come from a file's own needs, so a second thread asks those
// while the rest of the libraries are still being sought.
class Binders {
public:
  explicit Binders(const Process& process);
  Binders(const Binders&) = delete;
  Binders& operator=(const Binders&) = delete;
  ~Binders();

  // To be called for each new object, and then once its needs are loaded.
  void expect(const Object& needer);
  void begin(const Object& needer);
  // One result for each of `objects`, whether it was begun or not.
  std::vector<Bound> finish(const Scope& objects, const Scope& scope);

private:
  const Process& process_;
  std::unordered_map<const Object*, std::unique_ptr<Binder>> begun_;
  std::size_t imports_expected_ = 0;
  Sideline sideline_;  // Last, because its jobs use the rest.
};

}  // namespace ldcuda
