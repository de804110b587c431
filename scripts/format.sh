# format [PATH...]      lay out C, C++ and Python files as lint wants them: all, or those named

# shellcheck source=lib/common.sh
source "$DEV_ROOT/scripts/lib/common.sh"
# shellcheck source=lib/sources.sh
source "$DEV_ROOT/scripts/lib/sources.sh"

need_environment lint
select_sources "$@"
if ((${#c_files[@]})); then "$linters/clang-format" -i "${c_files[@]}"; fi
if ((${#python_files[@]})); then
  "$linters/ruff" check --quiet --select I --fix "${python_files[@]}"
  "$linters/ruff" format --quiet "${python_files[@]}"
fi
