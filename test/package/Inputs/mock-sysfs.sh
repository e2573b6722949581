#!/bin/bash
# Sourced. mock_sysfs FOLDER makes one uncore domain there, points the runtime at it, and sets
# `limit` to the file that a cap lowers.
mock_sysfs() {
  local domain=$1/sys/devices/system/cpu/intel_uncore_frequency/package_00_die_00
  mkdir -p "$domain"
  echo 1200000 | tee "$domain/min_freq_khz" >"$domain/initial_min_freq_khz"
  echo 2800000 | tee "$domain/max_freq_khz" >"$domain/initial_max_freq_khz"
  limit=$domain/max_freq_khz
  export POLLYUFC_SYSFS_ROOT=$1/sys POLLYUFC_STATE_DIR=$1/state POLLYUFC_BACKEND=sysfs
  export POLLYUFC_MACHINE=broadwell
}

# Waits until the limit is as it was found.
mock_sysfs_restored() {
  for _ in $(seq 300); do
    [ "$(<"$limit")" != 2800000 ] || return 0
    sleep 0.1
  done
  echo "the limit was not restored" >&2
  return 1
}
