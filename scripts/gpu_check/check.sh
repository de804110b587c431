#!/bin/sh
# Holds ldcuda against a real GPU. It needs the driver, nvidia-smi and a cuDNN that the loader finds, and no network.
# It changes nothing outside a temporary folder. Exit status: 0 all passed; 1 something failed; 2 it could not start;
# 3 nothing failed, but something was skipped.
set -u
pack=$(CDPATH='' cd "$(dirname "$0")" && pwd)
ldcuda=$pack/bin/ldcuda
work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
passed=0 failed=0 skipped=0

# run COMMAND...: shows it and its output, and keeps that and its status for `expect`.
run() {
  printf '\n$ %s\n' "$*"
  "$@" >"$work/said" 2>&1 </dev/null
  status=$?
  sed 's/^/    /' "$work/said"
}

# expect CLAIM STATUS [TEXT...]: the last command ended so, and said each text.
expect() {
  claim=$1 wrong=
  [ "$status" = "$2" ] || wrong="exit status $status, not $2; "
  shift 2
  for text; do grep -qF -- "$text" "$work/said" || wrong="${wrong}no \"$text\"; "; done
  if [ -z "$wrong" ]; then
    passed=$((passed + 1)) && echo "PASS: $claim"
  else
    failed=$((failed + 1)) && echo "FAIL: $claim: ${wrong%; }"
  fi
}

skip() { skipped=$((skipped + 1)) && echo "SKIP: $*"; }
first_on_path() { echo "LD_LIBRARY_PATH=$1${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"; }

check_healthy_machine() {
  run "$ldcuda" verify --timeout 300
  cp "$work/said" "$work/healthy"
  expect "verify passes on the healthy machine" 0 "the numbers are right"
  number=0
  while IFS=, read -r name capability _; do
    expect "GPU $number is the $name of nvidia-smi" 0 "GPU $number " "$name (sm_$(echo "$capability" | tr -d ' .')):"
    number=$((number + 1))
  done <"$work/gpus"
  expect "the driver's CUDA version is that of nvidia-smi" 0 \
    "CUDA $(nvidia-smi | sed -n 's/.*CUDA Version: *\([0-9.]*\).*/\1/p')  /"

  run "$ldcuda" doctor
  expect "doctor names the driver of nvidia-smi" 0 "$(sed -n '1s/.*, *//p' "$work/gpus")"
  # A sandbox may show the driver and none of its GPUs.
  if [ -d /proc/driver/nvidia/gpus ]; then expect "doctor names the GPU" 0 "$(sed -n '1s/,.*//p' "$work/gpus")"; fi

  run env CUDA_VISIBLE_DEVICES= "$ldcuda" verify
  expect "verify fails when every GPU is hidden" 1 "cuInit returned 100" CUDA_VISIBLE_DEVICES
}

check_stub_driver() {
  stub=${CUDA_HOME:-/usr/local/cuda}/lib64/stubs/libcuda.so
  [ -f "$stub" ] || stub=$pack/stub/libcuda.so
  mkdir "$work/first" && ln -s "$stub" "$work/first/libcuda.so.1"
  run env "$(first_on_path "$work/first")" "$ldcuda" verify --timeout 300
  expect "verify names a stub driver, and its fix really works" 1 "cuInit returned 34" "stub" "tried for real: it works"
}

# An empty file under each of the part's names keeps the real one out of reach, wherever that is, and needs no root.
check_hidden_part() {
  release=$(sed -n 's/^passed *cuDNN  *\([0-9][0-9.]*\) .*/\1/p' "$work/healthy")
  case $release in
    9.*) part=libcudnn_cnn.so ;;
    8.*) part=libcudnn_cnn_infer.so ;;
    *) skip "a hidden part: cuDNN ${release:-(none)} has no parts" && return ;;
  esac
  mkdir "$work/hiding"
  for suffix in "" ".${release%%.*}" ".${release%.*}" ".$release"; do : >"$work/hiding/$part$suffix"; done
  run env "$(first_on_path "$work/hiding")" "$ldcuda" verify --timeout 300
  expect "verify names a hidden part of cuDNN" 1 "$part" "error[" "not run, because"
}

check_kernels() {
  kernels=$pack/kernels
  if [ ! -d "$kernels" ]; then
    kernels=$work/kernels
    if ! command -v nvcc >/dev/null || ! "$pack/source/build_kernels.sh" "$kernels" "$pack/stub/libcuda.so"; then
      skip "a binary for another GPU: none was packed, and no nvcc here could build one" && return
    fi
  fi
  capability=$(sed -n '1s/[^,]*, *\([0-9.]*\),.*/\1/p' "$work/gpus")
  driver=$(sed -n '1s/.*, *//p' "$work/gpus")
  for program in "$kernels"/sm_*; do
    sm=${program##*_}
    run env CUDA_VISIBLE_DEVICES=0 "$program"
    if [ $((sm / 10)) = "${capability%.*}" ] && [ $((sm % 10)) -le "${capability#*.}" ]; then
      expect "code for sm_$sm really loads" 0
      set -- 0
    else
      expect "code for sm_$sm is really refused" 1 209
      set -- 1 "sm_$sm"
    fi
    run "$ldcuda" explain --gpu "$capability" --driver "$driver" "$program"
    expect "explain says the same of sm_$sm" "$@"
    [ -d /proc/driver/nvidia/gpus ] || continue
    run env CUDA_VISIBLE_DEVICES=0 "$ldcuda" explain "$program"
    expect "explain says so without being told the GPU" "$@"
  done
}

if ! nvidia-smi --query-gpu=name,compute_cap,driver_version --format=csv,noheader >"$work/gpus" || [ ! -s "$work/gpus" ]; then
  echo "check.sh: nvidia-smi lists no GPU here, so nothing was checked" >&2
  exit 2
fi
# So that CUDA sees the GPUs that nvidia-smi does, in its order.
export CUDA_DEVICE_ORDER=PCI_BUS_ID
unset CUDA_VISIBLE_DEVICES
cat "$work/gpus"

check_healthy_machine
check_stub_driver
check_hidden_part
check_kernels

printf '\n%s passed, %s failed, %s skipped\n' "$passed" "$failed" "$skipped"
[ "$failed" = 0 ] || exit 1
[ "$skipped" = 0 ] || exit 3
