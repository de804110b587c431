#include "src/host/scratch.h"

#include <ftw.h>
#include <ldcuda/path.h>
#include <ldcuda/refusal.h>
#include <ldcuda/text.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace ldcuda {
namespace {

Refusal unwritable(const std::string& path) {
  return Refusal{formatted("the temporary {} could not be made: {}", path, std::strerror(errno))};
}

}  // namespace

Scratch::~Scratch() {
  constexpr int open_folders = 8;
  const auto remove_one = [](const char* path, const struct stat*, int, FTW*) { return std::remove(path) * 0; };
  if (!path_.empty()) nftw(path_.c_str(), remove_one, open_folders, FTW_DEPTH | FTW_PHYS);
}

const std::string& Scratch::path() {
  if (!path_.empty()) return path_;
  const char* wanted = std::getenv("TMPDIR");
  // Compilers, too, fall back on /tmp.
  for (const char* parent : {wanted && is_absolute(wanted) ? wanted : "/tmp", "/tmp"})
    if (std::string pattern = tidy_path(join_path(parent, "ldcuda-XXXXXX")); mkdtemp(pattern.data()))
      return path_ = pattern;
  throw unwritable("folder in /tmp");
}

std::string Scratch::add_folder(const std::string& name) {
  std::string folder = join_path(path(), name);
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) throw unwritable("folder " + folder);
  return folder;
}

std::string Scratch::add_file(const std::string& name, std::string_view text) {
  std::string file = join_path(path(), name);
  std::FILE* stream = std::fopen(file.c_str(), "wbe");
  const bool written = stream && std::fwrite(text.data(), 1, text.size(), stream) == text.size();
  if (!stream || std::fclose(stream) != 0 || !written) throw unwritable("file " + file);
  return file;
}

bool Scratch::holds(std::string_view path) const { return !path_.empty() && is_under(path, path_); }

}  // namespace ldcuda
