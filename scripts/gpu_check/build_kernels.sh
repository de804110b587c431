#!/bin/sh
# build_kernels.sh FOLDER STUB: builds FOLDER/sm_XX, each a program with code for one kind of GPU alone. It needs nvcc,
# and a stub of the driver to link against.
set -eu
source=$(dirname "$0") out=$1 stub=$2
mkdir -p "$out"
for sm in $(nvcc --list-gpu-code | grep -E '^sm_(60|70|75|80|90|100|120)$'); do
  nvcc -fatbin -Wno-deprecated-gpu-targets -gencode "arch=compute_${sm#sm_},code=$sm" -o "$out/fatbin" "$source/kernel.cu"
  "${CC:-cc}" -DFATBIN="\"$out/fatbin\"" -o "$out/$sm" "$source/load_kernel.c" "$stub"
  rm "$out/fatbin"
done
