#!/bin/bash
# The checks of the packages that are too slow for every change. Nothing is installed in the system.
#
#   test/package/rebuilds.sh BUILD [deb] [fetch] [no-llvm]
#
# deb unpacks BUILD's .deb files; fetch takes the last commit through FetchContent; no-llvm builds
# for a compute node with gcc. The first two must give a downstream program that is capped.
set -euo pipefail

[ $# -ge 1 ] || { sed -n '2,7s/^# \?//p' "$0" >&2; exit 2; }
build=$(realpath "$1")
shift
[ $# -gt 0 ] || set -- deb fetch no-llvm
inputs=$(realpath "$(dirname "$0")/Inputs")
project=$(realpath "$inputs/../../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

downstream_check() {
  cmake -S "$inputs/downstream" -B downstream -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_C_COMPILER=clang-22 "$@"
  cmake --build downstream --target product
  "$inputs/is-capped" downstream/product
}

check_deb() {
  cpack --config "$build/CPackConfig.cmake" -B "$PWD"
  for package in pollyufc-runtime pollyufc; do
    dpkg-deb --extract ${package}_*.deb root
    dpkg-deb --field ${package}_*.deb Depends | tee $package.depends
  done
  if grep -i 'llvm\|clang' pollyufc-runtime.depends; then return 1; fi
  grep -q 'pollyufc-runtime (= .*clang-22.*libllvm22\|libllvm22.*pollyufc-runtime (=' pollyufc.depends
  grep -qx 'ExecStart=/usr/bin/pollyufc-governor serve' root/usr/lib/systemd/system/pollyufc.service
  downstream_check -DCMAKE_PREFIX_PATH="$PWD/root/usr"
}

check_fetch() {
  downstream_check -DSOURCE_URL="file://$project" -DSOURCE_TAG="$(git -C "$project" rev-parse HEAD)"
}

check_no_llvm() {
  cmake -S "$project" -B node -G Ninja -DCMAKE_C_COMPILER=gcc -DPOLLYUFC_PLUGIN=OFF \
    -DPOLLYUFC_WERROR=ON -DPOLLYUFC_CHART_JS=OFF
  if grep -E '^(CMOCKA_|POLLYUFC_LIT|LLVM_DIR)' node/CMakeCache.txt; then return 1; fi
  cmake --build node
  cmake --install node --prefix "$PWD/root"
  cmake -S "$inputs/runtime-only" -B user -G Ninja -DCMAKE_PREFIX_PATH="$PWD/root"
  cmake --build user
  user/withRuntime
  root/bin/pollyufc serve --check --backend simulate
}

for check; do
  mkdir "$work/$check"
  cd "$work/$check"
  "check_${check//-/_}"
  echo "PASS: $check"
done
