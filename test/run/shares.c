// Each moment counts once, and only a cap that was in force is shown or saves anything.
//
// RUN: %host_cc -O2 -I%source/runtime %s %link_runtime -o %t && %make_mock
// DEFINE: %{holds} = %python %S/Inputs/result.py
// DEFINE: %{observing} = POLLYUFC_GOVERNOR_CONFIG=%t.ini POLLYUFC_STATE_DIR=%t.state/observing
// RUN: printf '[governor]\nobserve_only = yes\n' > %t.ini && chmod 644 %t.ini && mkdir %t.state
//
// RUN: %on_mock pollyufc run --json %t | %{holds} 'regions[0]["applied_khz"] == 1200000 and \
// RUN:   0.95 * regions[0]["seconds"] < modelled * measured["seconds"] < 1.05 * regions[0]["seconds"] \
// RUN:   and waiting * measured["seconds"] > 0.19 and cap_asked > 0.9 * modelled and cap_in_force > 0 \
// RUN:   and change["energy_percent"] < -1 and change["energy_source"] == "predicted"'
//
// RUN: %on_broadwell pollyufc run --simulate --json %t > %t.capped
// RUN: %on_broadwell %{observing} pollyufc run --simulate --json --compare -n 2 %t > %t.refused
// RUN: %{holds} 'cap_in_force > 0 and simulation["seconds"] > measured["seconds"] and \
// RUN:   abs(change["time_percent"] - 100 * (simulation["seconds"] / measured["seconds"] - 1)) < 1e-6 \
// RUN:   and change["energy_percent"] < -1 and change["energy_source"] == "simulated"' < %t.capped
// RUN: %{holds} 'cap_asked > 0 and cap_in_force == 0 and "observes" in regions[0]["reason"] and \
// RUN:   "observes" in verdict and change["energy_percent"] == 0 and \
// RUN:   regions[0]["applied_khz"] == 2800000 and regions[0]["cap_khz"] == 1200000 and \
// RUN:   abs(simulation["seconds"] - measured["seconds"]) < 1e-6 and \
// RUN:   abs(comparison["joules"]["change_percent"] - comparison["seconds"]["change_percent"]) < 2' \
// RUN:   < %t.refused
//
// One cap holds for a whole job, rebuilt or not, and goes with it.
// RUN: %on_mock pollyufc run --cap 1.8GHz cat %limit | FileCheck %s
// CHECK: 1800000
// CHECK: One cap for the job: 1.8 GHz
// RUN: %on_mock pollyufc run --cap '1800 MHz' --json %t | %{holds} \
// RUN:   'cap_asked == 1 and cap_in_force > 0.99 and regions[0]["applied_khz"] == 1800000'
// RUN: grep -qx 2700000 %limit
// RUN: %on_broadwell %{observing} pollyufc run --simulate --cap 1800000 --json true | %{holds} \
// RUN:   'cap_asked == 1 and cap_in_force == 0 and "observes" in reason'
// RUN: not pollyufc run --cap 1,8 true 2>&1 | grep 'is not a frequency'

#include "client/abi.h"

#include <pollyufc.h>
#include <pthread.h>
#include <unistd.h>

static void *inner_run(void *unused) {
  pollyufc_region region = pollyufc_region_begin("inner", 1e11, 0, 1);
  usleep(100000);
  pollyufc_region_end(region);
  return unused;
}

int main(void) {
  pollyufc_region region = pollyufc_region_begin("outer", 1e12, 0, 1);
  pthread_t thread;
  pthread_create(&thread, NULL, inner_run, NULL);
  inner_run(NULL);
  usleep(500000);
  pthread_join(thread, NULL);
  pollyufc_region_end(region);
  pollyufc_wait_begin(0);
  usleep(200000);
  pollyufc_wait_end();
  return 0;
}
