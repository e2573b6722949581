/* The search goes in steps, each bounded by a count of isl operations, so that compiles are short
 * and repeatable. */
#ifndef POLLYUFC_TUNING_STEP_H
#define POLLYUFC_TUNING_STEP_H

#include "analysis/quota.h"

#include <stdbool.h>

/* About a second of work. */
enum { POLLYUFC_DEFAULT_STEP_OPERATIONS = 4000000 };

/* 0 operations means the default. */
static inline struct pollyufc_quota pollyufc_step_begin(isl_ctx *ctx, unsigned long operations) {
  return pollyufc_quota_begin(ctx, operations ? operations
                                              : (unsigned long)POLLYUFC_DEFAULT_STEP_OPERATIONS);
}

/* Whether the step ran without an error. If not, none of its results can be trusted. */
static inline bool pollyufc_step_end(struct pollyufc_quota step) {
  bool clean = isl_ctx_last_error(step.ctx) == isl_error_none;
  pollyufc_quota_end(step);
  return clean;
}

#endif
