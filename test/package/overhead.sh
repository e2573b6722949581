#!/bin/bash
# The time of GSL's dgemm, dgemv and dtrsv, and of two inner loops, with capping on a mock sysfs,
# over their time with plain -O3. The mock slows nothing, so this is PolyUFC's own cost.
#
#   test/package/overhead.sh BUILD WORK [CASE...]
#
# WORK is the folder in which real-code.sh has built gsl or cblas with plain clang. LAUNCHER starts
# the timed program, as in LAUNCHER='taskset -c 1'.
set -euo pipefail

[ $# -ge 2 ] || { sed -n '2,8s/^# \?//p' "$0" >&2; exit 2; }
build=$(realpath "$1")
work=$(realpath "$2")
shift 2
inputs=$(realpath "$(dirname "$0")/Inputs")
# shellcheck source=test/package/Inputs/mock-sysfs.sh
. "$inputs/mock-sysfs.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Without the alignment, where a short loop happens to lie outweighs what is measured.
library=(-O3 -fPIC -shared -falign-loops=64 -I"$work/gsl-plain" -I"$work/cblas-plain"
  "$inputs/inner_loops.c" "$work"/gsl/cblas/{dgemm,dgemv,dtrsv,xerbla}.c)
clang-22 "${library[@]}" -o plain.so
"$build/bin/pollyufc" cc "${library[@]}" -o ours.so
clang-22 -O2 "$inputs/overhead.c" -o overhead

mock_sysfs "$scratch"
read -ra launcher <<<"${LAUNCHER:-}"
"${launcher[@]}" ./overhead ./plain.so ./ours.so "$@"
mock_sysfs_restored
