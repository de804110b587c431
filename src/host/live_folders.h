#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "src/host/file_system.h"

namespace ldcuda {

// This machine's stat and readdir. On NFS each call is a round trip, so a listing answers where it can: a small folder
// that has lacked a few libraries is read once, and speaks for the rest. Any thread may use it.
class LiveFolders {
public:
  Node look_at(const std::string& path, bool follow);
  const Listing& list(const std::string& path);

private:
  // What the spellings of one folder share. Run paths have many.
  struct Contents {
    std::optional<Listing> listing;
    std::map<std::string, Node, std::less<>> files;
    int misses = 0;
  };

  Node ask_system(const std::string& path, bool follow);
  static std::optional<Node> recall(const Contents& folder, std::string_view name);

  std::mutex mutex_;
  std::map<FileId, Contents> small_folders_;
  std::unordered_map<std::string, Contents*> by_path_;  // Null for a folder that is large, or may be changing.
  std::unordered_map<std::string, int> misses_;         // Of folders that were never looked at themselves.
  std::unordered_map<std::string, Contents> other_folders_;
  int all_misses_ = 0;
};

}  // namespace ldcuda
