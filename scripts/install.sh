# install PREFIX        build, and install under PREFIX, such as ~/.local

# shellcheck source=lib/common.sh
source "$DEV_ROOT/scripts/lib/common.sh"
# shellcheck source=lib/install.sh
source "$DEV_ROOT/scripts/lib/install.sh"

[[ $# == 1 ]] || die "usage: ./dev install PREFIX"
install_into "$(realpath -m "$1")"
