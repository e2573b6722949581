#!/bin/bash
# The checks of the packages that are too slow for every change. Nothing is installed in the system.
#
#   test/package/rebuilds.sh BUILD [deb] [git] [fetch] [no-llvm]
#
# deb unpacks BUILD's .deb files; git installs a clone of the last commit; fetch takes it through
# FetchContent. Each must give a program that is capped. no-llvm builds for a compute node with gcc.
set -euo pipefail

[ $# -ge 1 ] || { sed -n '2,7s/^# \?//p' "$0" >&2; exit 2; }
build=$(realpath "$1")
shift
[ $# -gt 0 ] || set -- deb git fetch no-llvm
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

# The README's commands, with the installation in the folder $1.
commands_check() (
  export PATH=$1/bin:$PATH POLLYUFC_SYSFS_ROOT=$PWD/none POLLYUFC_STATE_DIR=$PWD/state
  pollyufc-clang -O3 "$inputs/downstream/product.c" -o wrapped
  "$inputs/is-capped" ./wrapped
  pollyufc-clang -O3 -g "$project/examples/two_nests.c" -mllvm -pollyufc-machine=broadwell
  pollyufc run --simulate --trace trace.json -- ./a.out
  grep -q '"cat": *"region"' trace.json
  pollyufc report trace.json -o page.html
)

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
  commands_check "$PWD/root/usr"
}

check_git() {
  git clone --quiet "file://$project" clone
  CC=clang-22 CXX=clang++-22 cmake -S clone -B clone/build -G Ninja -DPOLLYUFC_TESTS=OFF \
    -DPOLLYUFC_WERROR=ON
  cmake --build clone/build
  cmake --install clone/build --prefix "$PWD/root"
  rm -rf clone
  commands_check "$PWD/root"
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
