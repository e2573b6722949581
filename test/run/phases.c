// On the simulated device, long unlike phases have a lower EDP than under any one cap.
//
// RUN: %host_cc -O2 %s %link_runtime -o %t && %make_mock
// RUN: %on_broadwell POLLYUFC_GUARD=off %python %S/Inputs/beats.py %t
#include <pollyufc.h>
#include <unistd.h>

static void phase_run(const char *name, double flops, double dram_bytes) {
  pollyufc_region region = pollyufc_region_begin(name, flops, dram_bytes, 1);
  usleep(500000);
  pollyufc_region_end(region);
}

int main(void) {
  phase_run("stream", 0, 1e10);
  phase_run("compute", 3e10, 0);
  return 0;
}
