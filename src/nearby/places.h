#pragma once

#include <set>

#include "src/engine/facts.h"
#include "src/load/process.h"

namespace ldcuda {

// A folder where a knowing person would look for a library.
struct Place {
  std::string folder;  // Its real path.
  std::string why;     // "named by CUDA_HOME". Empty where the path says enough.
  const Listing* listing = nullptr;
  bool near = false;  // It belongs to the target or to the user's environment, not to the machine at large.
};

struct PlacedFile {
  std::string path;
  const Place* place = nullptr;
};

// The folders to search when something is missing, nearest first. The search is bounded, and is made once for a
// diagnosis: get it through `places_around`.
class Places {
public:
  explicit Places(const Facts& facts) : machine_(facts.machine()) {}

  // Adds the folders around these files, and on the first call those of the environment and the machine.
  void look_around(const Strings& files, const Process* process = nullptr);

  const std::deque<Place>& all() const { return places_; }
  // The entries whose names start with `prefix`, in the order of their places.
  std::vector<PlacedFile> starting_with(std::string_view prefix) const;
  // The folders that were worth a look and could not be read.
  const Gaps& gaps() const { return gaps_; }

private:
  const Place* add(const std::string& folder, const std::string& why);
  void add_pattern(const std::string& pattern, const std::string& why);
  void add_prefix(const std::string& prefix, const std::string& why);
  void add_site(const std::string& site);
  void add_sites_of(const std::string& prefix);
  void walk(const std::string& top, int depth, const std::string& why);
  void add_surroundings(const std::string& file);
  void add_search_paths(const Process& process);
  void add_variables();
  void add_pythons(const Process* process);
  void add_system(const Process* process);
  bool is_common_ground(const std::string& folder) const;

  Machine machine_;
  std::deque<Place> places_;
  std::map<std::string, const Place*> known_;
  std::set<std::string> visited_;
  Gaps gaps_;
  std::size_t walk_budget_ = 1500;
  bool near_ = true;
  bool machine_added_ = false;
};

const Places& places_around(const Facts& facts, const Process& process);
// For a question that has no process, such as a link.
const Places& places_around(const Facts& facts, const Strings& files);

// The folders that ld.so.conf names, with its includes, in order.
Strings configured_folders(const Machine& machine, const std::string& file = "/etc/ld.so.conf");

// Whether a package manager of the system owns what is there, so that it should not be edited.
bool is_system_path(std::string_view path);

}  // namespace ldcuda
