/* Counts from valgrind's cache and branch simulator, for machines without counters. */
#ifndef POLLYUFC_TOOL_BENCH_CACHEGRIND_H
#define POLLYUFC_TOOL_BENCH_CACHEGRIND_H

#include "measure/counters.h"

/* The words to put between valgrind and a command, NULL-ended. */
extern const char *const pollyufc_cachegrind_options[];

/* Reads and removes the file that such a run left in `folder`. References and misses are those of
 * the last level, as with the hardware's events. What it does not simulate is left as it was. */
bool pollyufc_cachegrind_collect(const char *folder, struct pollyufc_counts *counts,
                                 struct pollyufc_error *error);

#endif
