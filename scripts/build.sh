# build [TARGET...]     build build/bin/ldcuda and its helpers, or the named CMake targets

# shellcheck source=lib/common.sh
source "$DEV_ROOT/scripts/lib/common.sh"
build "${@:-product}"
