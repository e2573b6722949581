#!/bin/bash
# Builds a package from Debian's sources through its own build system, with plain clang and then
# with only the compiler changed to the wrapper. Fails unless the same tests pass both ways.
#
#   test/package/real-code.sh BUILD WORK gsl|cblas|newmat [plain] [pollyufc]
#
# BUILD is a build tree or an installed one. WORK is a folder outside the project. cblas is that
# folder of GSL alone. Naming one variant keeps the other's earlier result. apt needs a deb-src
# entry; dpkg-dev, automake, libtool and GNU time must be installed.
set -euo pipefail

[ $# -ge 3 ] || { sed -n '2,9s/^# \?//p' "$0" >&2; exit 2; }
build=$(realpath "$1")
inputs=$(realpath "$(dirname "$0")/Inputs")
mkdir -p "$2"
work=$(realpath "$2")
package=$3
shift 3
[ $# -gt 0 ] || set -- plain pollyufc
jobs=${JOBS:-$(nproc)}

# The tests decide on caps, but on the simulated device.
export POLLYUFC_BACKEND=simulate POLLYUFC_MACHINE=broadwell

# Unpacks Debian's source package $1 as $work/$1, ready to configure.
fetch() {
  [ ! -d "$work/$1" ] || return 0
  cd "$work"
  rm -rf "$1.part"
  apt-get source --download-only -qq "$1"
  dpkg-source -x "$1"_*.dsc "$1.part"
  (cd "$1.part" && touch NEWS && autoreconf -fi)
  mv "$1.part" "$1"
}

# Runs make and keeps its CPU time, compilers included, in $1.seconds.
timed_make() {
  local name=$1
  shift
  /usr/bin/time -f '%U %S' -o "$name.time" make -j"$jobs" "$@"
  awk '{ printf "%.0f", $1 + $2 }' "$name.time" >"$name.seconds"
}

# The regions in the reports so far.
regions_count() {
  find reports -name '*.json' -exec cat {} + | { grep -o '"analysis_seconds"' || true; } | wc -l
}

automake_results() {
  find . -name '*.trs' -exec grep -H '^:test-result:' {} + | sed 's/:test-result://' | sort
}

gsl_build() { timed_make build; }
gsl_test() { make -j"$jobs" -k check >&2 || true; automake_results; }

cblas_build() {
  make -C gsl
  for folder in utils sys test err ieee-utils; do make -j"$jobs" -C $folder; done
  rm -f reports/*
  timed_make build -C cblas
}
cblas_test() { make -j"$jobs" -C cblas check >&2 || true; automake_results; }

# tmt prints each matrix of residuals that is not zero, and one line for each that is.
newmat_build() { timed_make build; }
newmat_test() {
  for program in example test_exc tmt; do
    if "./$program" >"$program.out"; then echo "$program: PASS"; else echo "$program: FAIL"; fi
  done
  grep 'elements are zero' tmt.out | sed 's/$/ PASS/'
}

variant_run() {
  local folder=$work/$package-$1 compilers=(CC=clang-22 CXX=clang++-22)
  if [ "$1" = pollyufc ]; then
    local report=-mllvm=-pollyufc-report=$folder/reports
    compilers=("CC=$build/bin/pollyufc-clang $report" "CXX=$build/bin/pollyufc-clang++ $report")
  fi
  rm -rf "$folder"
  mkdir -p "$folder/reports"
  cd "$folder"
  "$work/$source/configure" --disable-static "${compilers[@]}" "${flags[@]}"
  rm -f reports/*
  "${package}_build"
  regions_count >regions
  "${package}_test" >results
}

case $package in
gsl | cblas) source=gsl flags=(CFLAGS=-O2) ;;
newmat) source=newmat flags=("CXXFLAGS=-O2 -std=gnu++98") ;;
*) echo "unknown package '$package': choose gsl, cblas or newmat" >&2 && exit 2 ;;
esac

echo "Fetching $source; the log is $work/$source.log"
(fetch "$source") >"$work/$source.log" 2>&1
for variant; do
  echo "Building $package with $variant; the log is $work/$package-$variant.log"
  (variant_run "$variant") >"$work/$package-$variant.log" 2>&1
done

cd "$work"
for variant in plain pollyufc; do
  [ -s "$package-$variant/results" ] || exit 0
  printf '%-9s %5s CPU-seconds to build, %5s regions, %s of %s tests pass\n' "$variant" \
    "$(<"$package-$variant/build.seconds")" "$(<"$package-$variant/regions")" \
    "$(grep -c 'PASS$' "$package-$variant/results")" "$(wc -l <"$package-$variant/results")"
done
diff "$package-plain/results" "$package-pollyufc/results"
if [ "$source" = gsl ]; then
  python3 "$inputs/blas_compare.py" gsl/cblas/gsl_cblas.h \
    "$package"-{plain,pollyufc}/cblas/.libs/libgslcblas.so
fi
