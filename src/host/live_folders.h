#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "src/host/file_system.h"

namespace ldcuda {

// This machine's stat and readdir. On NFS each call is a round trip, so a small folder that has lacked a few libraries
// is read once, and its listing then tells what else it lacks. Any thread may use it.
class LiveFolders {
public:
  Node look_at(const std::string& path, bool follow);
  const Listing& list(const std::string& path);

private:
  struct Spelling {
    std::optional<Listing> own_listing;
    bool is_looked_at = false;
    // Set for a small folder that has stopped changing. Run paths spell one folder in many ways, which share this.
    // It cannot vouch for the files that are there, because each mount of the folder may have others mounted on them.
    std::optional<Listing>* shared_listing = nullptr;
    int misses = 0;
  };

  Node ask_system(const std::string& path, bool follow);
  const Listing* listing_that_pays(const std::string& folder);

  std::mutex mutex_;
  std::unordered_map<std::string, Spelling> by_path_;
  std::map<FileId, std::optional<Listing>> by_id_;
  int misses_ = 0;
};

}  // namespace ldcuda
