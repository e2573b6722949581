/* What a calibration measures on: this host, or a simulated device. */
#ifndef POLLYUFC_TOOL_CALIBRATE_MICROBENCH_H
#define POLLYUFC_TOOL_CALIBRATE_MICROBENCH_H

#include "model/profile/machine.h"

/* Each is a microbenchmark, and counts the unit beside it. */
enum pollyufc_microbench_kind {
  POLLYUFC_MICROBENCH_CLOCK,   /* Cycles of a chain of additions. */
  POLLYUFC_MICROBENCH_ISSUE,   /* Instructions that need no unit and wait for nothing. */
  POLLYUFC_MICROBENCH_GATHER,  /* Gathers of four doubles from L1; none on a CPU that lacks them. */
  POLLYUFC_MICROBENCH_FLOPS,   /* Flops at the widest vectors. */
  POLLYUFC_MICROBENCH_LOAD,    /* Bytes read in a stream. */
  POLLYUFC_MICROBENCH_UPDATE,  /* Bytes read and written back. */
  POLLYUFC_MICROBENCH_CHASE,   /* Loads at random, each waiting for the one before. */
  POLLYUFC_MICROBENCH_STRIDED, /* Loads down the columns of a matrix. */
  POLLYUFC_MICROBENCH_PAGES,   /* Loads of one line from each page in turn. */
  POLLYUFC_MICROBENCH_MIXED, /* Bytes read in a stream, with `rounds` of arithmetic on each line. */
};

struct pollyufc_microbench {
  enum pollyufc_microbench_kind kind;
  unsigned level; /* That holds the data: a cache, or POLLYUFC_DRAM. */
  bool on_all_cores;
  unsigned rounds;
  size_t bytes;   /* Of the working set, at most DRAM's; 0 for the one that suits the level. */
  double seconds; /* How long to measure. */
};

struct pollyufc_sample {
  double per_second; /* Of all the cores that ran. */
  double watts;      /* NAN where energy cannot be read. */
  double noise;      /* The spread of the repetitions, or the share of time lost to other work. */
};

struct pollyufc_microbench_backend {
  bool is_simulated;
  unsigned cores;
  struct pollyufc_hierarchy hierarchy;
  /* `uncore_khz` tells the frequency in force; it does not set it. */
  struct pollyufc_sample (*run)(struct pollyufc_microbench_backend *backend,
                                struct pollyufc_microbench microbench, uint32_t uncore_khz);
  void (*free)(struct pollyufc_microbench_backend *backend);
};

/* The cores that this process may run on. `fallback` lends what the system does not tell. */
struct pollyufc_microbench_backend *
pollyufc_microbench_open_host(const struct pollyufc_hierarchy *fallback,
                              struct pollyufc_error *error);

/* Answers as the model does for `truth`, each figure off by up to the share `noise`. */
struct pollyufc_microbench_backend *
pollyufc_microbench_open_simulated(const struct pollyufc_machine *truth, double noise);

#endif
