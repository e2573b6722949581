/* Builds, checks and times the cells of a comparison. */
#ifndef POLLYUFC_TOOL_BENCH_RUNNER_H
#define POLLYUFC_TOOL_BENCH_RUNNER_H

#include "tool/bench/comparison.h"

/* Works through the pending cells, one kernel at a time, showing progress on stderr and saving the
 * results as it goes. It returns early on an interrupt. What goes wrong in a cell is recorded
 * there; it fails only if the preparation does or the results cannot be saved. */
bool pollyufc_comparison_run(struct pollyufc_comparison *comparison, bool build_only,
                             struct pollyufc_error *error);

#endif
