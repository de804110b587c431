# run ARGUMENT...       build ldcuda if need be, and run it in this folder with this environment

# The subshell keeps what the build changes away from ldcuda, for which the environment is input.
(
  # shellcheck source=lib/common.sh
  source "$DEV_ROOT/scripts/lib/common.sh"
  build product
)
exec "$DEV_ROOT/build/bin/ldcuda" "$@"
