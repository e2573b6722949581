// A site of a newer version, or a damaged one, gets one line and is left alone.
//
// RUN: %host_cc -I%source/runtime %s %link_runtime -o %t && %make_mock
// RUN: %on_mock %t 2 2>&1 | FileCheck %s --check-prefixes NEWER,CHECK
// RUN: %on_mock %t 1 2>&1 | FileCheck %s --check-prefixes DAMAGED,CHECK
// NEWER: pollyufc: a region runs uncapped: it was compiled for site version 2, {{.*}} up to 1
// DAMAGED: pollyufc: a region runs uncapped: {{.*}}summary
// CHECK-NEXT: done
//
// Where nothing can be capped, no site is read at all.
//
// RUN: %on_broadwell %t 1 2>&1 | not grep pollyufc

#include "client/abi.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  static const uint8_t summary[] = {0xff, 0xff, 0xff};
  struct pollyufc_site sites[2] = {0};
  for (int i = 0; i < 10; i++) {
    struct pollyufc_site *site = &sites[i % 2];
    site->version = strtol(argv[argc - 1], NULL, 10);
    site->summary = summary;
    site->summary_bytes = sizeof summary;
    pollyufc_site_enter(site, NULL, 0, 1);
    pollyufc_site_switch(site, 1);
    pollyufc_site_exit(site);
  }
  puts("done");
  return 0;
}
