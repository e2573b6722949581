#!/bin/sh
# machine.sh FOLDER: a mock sysfs with one uncore domain of 1.2 to 1.6 GHz.
set -eu
domain=$1/devices/system/cpu/intel_uncore_frequency/package_00_die_00
mkdir -p "$domain"
for file in min_freq_khz initial_min_freq_khz; do echo 1200000 >"$domain/$file"; done
for file in max_freq_khz initial_max_freq_khz; do echo 1600000 >"$domain/$file"; done
ln -s "$domain/max_freq_khz" "$1/max"
ln -s "$domain/min_freq_khz" "$1/min"
