# links [OPTION...]     compare `check` with the real link editors on random link lines; see --help

# shellcheck source=lib/common.sh
source "$DEV_ROOT/scripts/lib/common.sh"
# shellcheck source=lib/test_programs.sh
source "$DEV_ROOT/scripts/lib/test_programs.sh"

need_test_programs
[[ -n ${LDCUDA:-} ]] || build product
PYTHONPATH=$DEV_ROOT/tests exec "$deps/python/bin/python" -s -P -m links --jobs "$(job_count)" "$@"
