# Finds the project's source files, by language, for lint and format.
# shellcheck disable=SC2034  # The verbs read these variables.

linters=$deps/lint/bin
c_files=() shell_files=() python_files=() typed_files=()

# select_sources [PATH...]: fills the lists above with paths relative to the checkout, and moves there.
select_sources() {
  local path first_line
  local -a places=()
  for path; do
    [[ -e $path ]] || die "there is no file or folder $path"
    places+=("./$(realpath --relative-to="$DEV_ROOT" "$path")")
  done
  cd "$DEV_ROOT" || exit
  while IFS= read -r -d '' path; do
    path=${path#./} && path=${path#./}
    case $path in
      *.c | *.cpp | *.h | *.hpp | *.cu) c_files+=("$path") ;;
      tests/*.py | fixtures/*.py) python_files+=("$path") ;;
      *.py) python_files+=("$path") typed_files+=("$path") ;;
      *.sh | *.bash) shell_files+=("$path") ;;
      *)
        if [[ -x $path ]] && read -r first_line <"$path" && [[ $first_line =~ ^#!.*[/\ ](ba)?sh$ ]]; then
          shell_files+=("$path")
        fi
        ;;
    esac
  done < <(find_sources "${places[@]:-.}")
}

# git is not asked, because a source archive has no repository.
find_sources() {
  find "$@" -type d \( -path './build*' -o -path ./dist -o -name '.?*' ! -name .ci -o -name __pycache__ \
    -o -samefile "$deps" \) -prune -o -type f -print0 | sort -zu
}
