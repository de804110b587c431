# install_into PREFIX: builds the product, and installs it there with the licences of what it carries.
install_into() {
  build product
  need_environment package
  isolated cmake --install "$build_dir" --prefix "$1" --strip >/dev/null || die "could not install into $1"
  "$deps/package/bin/python" -s "$DEV_ROOT/packaging/licences.py" "$deps" "$1/share/doc/ldcuda/third-party" || exit
}
