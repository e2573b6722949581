#!/bin/sh
# run.sh BUILD: prints the nanoseconds of an enter plus an exit, on a mock sysfs.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"${1:-build}/bin/pollyufc" cc -O2 -I"$here/../../../runtime" "$here/enter_exit.c" \
  -Wl,--wrap=pollyufc_site_enter -o "$work/enter_exit"
sh "$here/../Inputs/mock.sh" "$work/mock"

export POLLYUFC_MACHINE=broadwell POLLYUFC_STATE_DIR="$work/state"
export POLLYUFC_SYSFS_ROOT="$work/mock.sys"
printf '%-12s' ns
printf ' %13s' clock_gettime 'known, short' 'new sizes' 'known, large' marked 'timed entry' \
  'first entry'
echo
"$work/enter_exit" capping
POLLYUFC_TRACE="$work/trace.json" "$work/enter_exit" tracing
POLLYUFC_SYSFS_ROOT="$work/none" "$work/enter_exit" 'no device'
POLLYUFC_BACKEND=off "$work/enter_exit" off
