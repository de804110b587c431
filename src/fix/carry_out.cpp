#include "src/fix/carry_out.h"

#include <ldcuda/path.h>
#include <ldcuda/refusal.h>

#include "src/fix/overlay_edits.h"
#include "src/fix/patch_binary.h"
#include "src/host/child_process.h"
#include "src/host/file_changes.h"

namespace ldcuda {
namespace {

void run_ldconfig(const std::string& root) {
  const ChildResult result = run_child({.program = live_machine().which("ldconfig").value_or("/sbin/ldconfig"),
                                        .arguments = root.empty() ? Strings() : Strings{"-r", root}});
  if (!result.succeeded()) throw Refusal(formatted("ldconfig {}: {}", result.describe_end(), trim(result.err.text)));
}

class RealEditor {
public:
  // Each edit looks at the files anew, since the one before it has changed them.
  explicit RealEditor(std::string root)
      : root_(std::move(root)), files_(root_.empty() ? live_files() : rooted_files(live_files(), root_)) {}

  UndoSteps operator()(const SetVariable&) const { throw Refusal("ldcuda cannot change its shell's variables"); }
  UndoSteps operator()(const ReplaceCommand&) const { throw Refusal("ldcuda cannot change a build's command"); }

  UndoSteps operator()(const MakeLink& edit) const {
    const std::string path = outside(edit.path, false);
    const auto old = files_->link_target(edit.path);
    UndoSteps steps;
    if (!old && files_->entry(edit.path).exists()) steps = (*this)(MoveAside{edit.path});
    try {
      make_symlink(path, edit.target);
    } catch (const Refusal&) {
      for (const UndoStep& step : steps) undo(step);
      throw;
    }
    steps.push_back({old ? "relink" : "unlink", path, old.value_or("")});
    return steps;
  }

  UndoSteps operator()(const MoveAside& edit) const {
    const std::string path = outside(edit.path, false);
    const std::string aside = root_ + aside_path(*files_, files_->resolve(edit.path, false).path);
    rename_file(path, aside);
    return {{"rename", aside, path}};
  }

  UndoSteps operator()(const AddPermission& edit) const {
    const std::uint32_t mode = files_->status(edit.path).mode;
    change_mode(outside(edit.path), mode | edit.bits);
    return {{"chmod", outside(edit.path), std::to_string(mode)}};
  }

  UndoSteps operator()(const WriteFile& edit) const {
    if (files_->status(edit.path).exists()) return replace(edit.path, edit.text);
    write_whole_file(outside(edit.path), edit.text);
    return {{"remove", outside(edit.path)}};
  }

  UndoSteps operator()(const MendScript& edit) const {
    const auto text = files_->text(edit.path);
    if (!text || !text->starts_with("#!")) throw Refusal(formatted("{} is no script with a #! line", edit.path));
    return replace(edit.path, mended_script(*text, edit));
  }

  UndoSteps operator()(const RefreshCache&) const {
    run_ldconfig(root_);
    return {{"ldconfig", root_}};
  }

  UndoSteps operator()(PatchBinary edit) const {
    edit.file = outside(edit.file);
    patch_binary(edit);
    return {{"restore", edit.file}};
  }

private:
  std::string outside(const std::string& path, bool follow = true) const {
    return root_ + files_->resolve(path, follow).path;
  }

  UndoSteps replace(const std::string& path, std::string_view text) const {
    replace_content(outside(path), text);
    return {{"restore", outside(path)}};
  }

  std::string root_;
  SharedFiles files_;
};

}  // namespace

UndoSteps carry_out(const std::string& root, const Edit& edit) { return std::visit(RealEditor(root), edit); }

void undo(const UndoStep& step) {
  const Node node = live_files()->entry(step.path);
  if ((step.action == "unlink" || step.action == "relink") && node.exists() && node.kind != NodeKind::link)
    throw Refusal(formatted("{} is no longer the link that `fix` made, so it stays", step.path));

  if (step.action == "restore") {
    // One restore takes back every edit of a file, so a second finds nothing to do.
    if (has_backup(step.path)) undo_patch(step.path);
  } else if (step.action == "unlink" || step.action == "remove") {
    remove_file(step.path);
  } else if (step.action == "relink") {
    make_symlink(step.path, step.argument);
  } else if (step.action == "rename") {
    rename_file(step.path, step.argument);
  } else if (const auto mode = leading_number(step.argument); step.action == "chmod" && mode) {
    change_mode(step.path, static_cast<std::uint32_t>(*mode));
  } else if (step.action == "ldconfig") {
    run_ldconfig(step.path);
  } else {
    throw Refusal(formatted("the undo journal holds the unknown step `{}`", step.action));
  }
}

std::string describe(const UndoStep& step) {
  if (step.action == "restore") return "put back the original " + step.path;
  if (step.action == "relink") return formatted("point {} at {} again", step.path, step.argument);
  if (step.action == "rename") return formatted("rename {} to {}", step.path, name_of(step.argument));
  if (step.action == "chmod")
    return formatted("give {} the mode {:03o} again", step.path, leading_number(step.argument).value_or(0));
  return step.action == "ldconfig" ? "run ldconfig" : "remove " + step.path;
}

}  // namespace ldcuda
