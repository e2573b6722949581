#ifndef POLLYUFC_MODEL_TRAFFIC_EXECUTION_H
#define POLLYUFC_MODEL_TRAFFIC_EXECUTION_H

#include <stdbool.h>
#include <stdint.h>

/* One execution of a region. */
struct pollyufc_execution {
  const int64_t *sizes; /* One for each size of the summary. */
  unsigned threads;     /* The team that runs its parallel loops; at least 1. */
  /* Bit a is set when the region has just run on the same array a. 0 means cold caches. */
  uint64_t warm_arrays;
  bool is_rough; /* A first survey of the misses will do. */
};

#endif
