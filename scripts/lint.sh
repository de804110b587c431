# lint [PATH...]        check the layout and the code of C, C++, shell and Python files: all, or those named

# shellcheck source=lib/common.sh
source "$DEV_ROOT/scripts/lib/common.sh"
# shellcheck source=lib/sources.sh
source "$DEV_ROOT/scripts/lib/sources.sh"

need_environment lint
select_sources "$@"
failed=()

# check NAME COMMAND...: goes on after a failure, so that one run shows everything.
check() { "${@:2}" || failed+=("$1"); }

if ((${#shell_files[@]})); then check shellcheck "$linters/shellcheck" "${shell_files[@]}"; fi
if ((${#python_files[@]})); then
  check ruff "$linters/ruff" check --quiet "${python_files[@]}"
  check "ruff format" "$linters/ruff" format --quiet --diff "${python_files[@]}"
fi
if ((${#typed_files[@]})); then check mypy "$linters/python" -s -m mypy --no-error-summary "${typed_files[@]}"; fi
if ((${#c_files[@]})); then
  check clang-format "$linters/clang-format" --dry-run --Werror "${c_files[@]}"
  build build.ninja # Brings compile_commands.json up to date.
  check clang-tidy isolated "$linters/python" scripts/lib/tidy.py --clang-tidy "$linters/clang-tidy" \
    --jobs "$(job_count)" "${c_files[@]}"
fi

if ((${#failed[@]})); then
  say "lint failed: ${failed[*]} (./dev format mends layout)"
  exit 1
fi
say "lint passed: ${#c_files[@]} C and C++, ${#shell_files[@]} shell and ${#python_files[@]} Python files"
