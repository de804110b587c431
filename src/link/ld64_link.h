#pragma once

#include "src/link/ld64_line.h"
#include "src/link/ld64_symptoms.h"
#include "src/link/link_job.h"

// The state of one link for macOS, which its steps share.
namespace ldcuda {

// One slice that the link reads: an object, a member of an archive, or a library.
struct Ld64Part {
  std::string path;
  const Image* image = nullptr;
  std::size_t index = 0;

  const Slice& slice() const { return image->macho()->slices[index]; }
};

struct Ld64File {
  Ld64Line::Input input;
  std::string path;
  // The object; or the archive's members; or the library and all that it re-exports.
  std::vector<Ld64Part> parts;
  bool is_library = false, is_archive = false;
  bool used = false;
};

struct Ld64Link {
  LinkJob& job;
  Ld64Line line;
  bool lld = false;
  Strings library_folders, framework_folders;
  std::vector<Ld64File> files;
  std::vector<DyldTry> ignored;
  bool incomplete = false;  // An input does not exist yet.
  std::string doubt;        // Why only the real link can tell.
  Symptoms symptoms;
  Gaps gaps;

  const Machine& machine() const { return job.machine; }
  void describe_to(Ld64Symptom& symptom) const;

  template <typename Kind>
  Kind& add(Severity severity = Severity::error) {
    Kind& symptom = add_symptom<Kind>(symptoms, severity);
    describe_to(symptom);
    return symptom;
  }
};

// Fills in the folders and the files.
void find_ld64_inputs(Ld64Link& link);
// Marks the files that are used, and reports what is undefined or defined twice.
void resolve_ld64_symbols(Ld64Link& link);

// Apple's ld64 and its successor, and ld64.lld.
Observation check_ld64_link(LinkJob& job);

}  // namespace ldcuda
