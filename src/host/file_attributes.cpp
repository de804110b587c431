#include "src/host/file_attributes.h"

#include <ldcuda/text.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __APPLE__
#include <copyfile.h>
#else
#include <sys/xattr.h>
#endif

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace ldcuda {
namespace {

[[noreturn]] void cannot_keep(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), "cannot keep its " + what);
}

#ifdef __APPLE__
void copy_extended_attributes(int source, int target) {
  if (fcopyfile(source, target, nullptr, COPYFILE_XATTR | COPYFILE_ACL) != 0) cannot_keep("extended attributes");
}
#else
constexpr std::size_t largest_attribute = 65536;  // Linux's limit, for a value and for the list of names.
constexpr const char* access_list = "system.posix_acl_access";

Strings attribute_names(int file) {
  std::string list(largest_attribute, '\0');
  const ssize_t size = flistxattr(file, list.data(), list.size());
  if (size < 0 && errno != ENOTSUP && errno != ENOSYS) cannot_keep("extended attributes");
  list.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  return words(list, std::string_view("\0", 1));
}

std::optional<std::string> attribute(int file, const std::string& name) {
  std::string value(largest_attribute, '\0');
  const ssize_t size = fgetxattr(file, name.c_str(), value.data(), value.size());
  if (size < 0) return std::nullopt;
  value.resize(static_cast<std::size_t>(size));
  return value;
}

void copy_extended_attributes(int source, int target) {
  Strings names = attribute_names(source);
  // A new file inherits its folder's default list.
  if (!has(names, access_list) && attribute(target, access_list) && fremovexattr(target, access_list) != 0)
    cannot_keep("access list");
  // The list goes last, because it may take away the right to write the others.
  std::ranges::partition(names, [](const std::string& name) { return name != access_list; });
  for (const std::string& name : names) {
    if (name == "security.ima" || name == "security.evm") continue;  // They vouch for the old content.
    const std::optional<std::string> value = attribute(source, name);
    if (value && value == attribute(target, name)) continue;
    if (!value || fsetxattr(target, name.c_str(), value->data(), value->size(), 0) != 0)
      cannot_keep("extended attribute " + name);
  }
}
#endif

}  // namespace

// In this order, because a change of owner clears capabilities and set-ID bits.
void copy_attributes(int source, int target) {
  struct stat wanted{};
  struct stat now{};
  if (fstat(source, &wanted) != 0 || fstat(target, &now) != 0) cannot_keep("owner");
  if ((now.st_uid != wanted.st_uid || now.st_gid != wanted.st_gid) && fchown(target, wanted.st_uid, wanted.st_gid) != 0)
    cannot_keep(formatted("owner (user {}, group {})", wanted.st_uid, wanted.st_gid));
  copy_extended_attributes(source, target);
  if (fchmod(target, wanted.st_mode & 07777) != 0) cannot_keep("mode");
}

}  // namespace ldcuda
