/* From a summary and its sizes to flops and the traffic of each cache level. */
#ifndef POLLYUFC_MODEL_TRAFFIC_TRAFFIC_H
#define POLLYUFC_MODEL_TRAFFIC_TRAFFIC_H

#include "model/traffic/execution.h"
#include "model/traffic/hierarchy.h"
#include "model/traffic/summary.h"
#include "model/work.h"

/* Fills one work for each statement, except for its core_cycles. A miss belongs to the statement
 * that takes it, and a write-back to the one that dirtied the line. Fails only without memory. */
bool pollyufc_traffic_estimate(const struct pollyufc_summary *summary,
                               const struct pollyufc_execution *execution,
                               const struct pollyufc_hierarchy *hierarchy,
                               struct pollyufc_work *statements);

/* An upper bound on flops plus accesses. It takes well under a microsecond and allocates nothing,
 * so it tells which executions are too short to repay an estimate. */
double pollyufc_traffic_bound_operations(const struct pollyufc_summary *summary,
                                         const int64_t *sizes);

/* A bit for each size with which that bound may rise, and for each with which it may fall. */
struct pollyufc_bound_trends {
  uint32_t rising, falling;
};

struct pollyufc_bound_trends pollyufc_traffic_bound_trends(const struct pollyufc_summary *summary);

#endif
