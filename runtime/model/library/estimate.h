/* The work of a library call on a machine: its flops, and its traffic at each level. */
#ifndef POLLYUFC_MODEL_LIBRARY_ESTIMATE_H
#define POLLYUFC_MODEL_LIBRARY_ESTIMATE_H

#include "model/library/arguments.h"
#include "model/traffic/execution.h"
#include "model/traffic/hierarchy.h"

struct pollyufc_work pollyufc_call_estimate(const struct pollyufc_routine *routine,
                                            const struct pollyufc_execution *execution,
                                            const struct pollyufc_hierarchy *caches);

/* Its flops plus the elements of its arrays. */
double pollyufc_call_bound_operations(const struct pollyufc_routine *routine, const int64_t *sizes);

/* Whether a library that has threads would use them for this call. No floating-point arithmetic. */
bool pollyufc_call_is_parallel(const struct pollyufc_routine *routine, const int64_t *sizes);

#endif
