#!/bin/sh
# mock.sh PREFIX: makes PREFIX.sys anew, with one die whose administrator set 1.2 to 2.7 GHz.
set -eu
rm -rf "$1.sys" "$1.state"
die=$1.sys/devices/system/cpu/intel_uncore_frequency/package_00_die_00
mkdir -p "$die"
echo 1200000 >"$die/initial_min_freq_khz"
echo 2800000 >"$die/initial_max_freq_khz"
echo 1200000 >"$die/min_freq_khz"
echo 2700000 >"$die/max_freq_khz"
