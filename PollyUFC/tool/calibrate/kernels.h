/* The loops that probes run. */
#ifndef POLLYUFC_TOOL_CALIBRATE_KERNELS_H
#define POLLYUFC_TOOL_CALIBRATE_KERNELS_H

#include "tool/calibrate/microbench.h"

#include <stddef.h>

enum {
  POLLYUFC_KERNEL_GRAIN_BYTES = 512, /* Working sets are multiples of this. */
  POLLYUFC_KERNEL_MIN_ARENA_BYTES = 20 << 20,
};

/* One thread's working set, and where the kernel goes on. */
struct pollyufc_walk {
  char *data;
  size_t bytes;
  size_t position;
  unsigned line_bytes;
  unsigned level; /* That holds the working set. */
  unsigned rounds;
};

/* Links the lines of a working set into one random cycle, for POLLYUFC_MICROBENCH_CHASE. */
void pollyufc_walk_link(struct pollyufc_walk *walk);

/* Runs for about a millisecond at most, and returns the units of work done. */
double pollyufc_kernel_run(enum pollyufc_microbench_kind kind, struct pollyufc_walk *walk);

#endif
