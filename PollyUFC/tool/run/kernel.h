/* A run's time in the kernel, the part of it that page faults took, and its time on no CPU. */
#ifndef POLLYUFC_TOOL_RUN_KERNEL_H
#define POLLYUFC_TOOL_RUN_KERNEL_H

#include "tool/support/process.h"

#include <jansson.h>

/* May take some milliseconds to time faults of its own. The caller owns the result. */
json_t *pollyufc_kernel_describe(const struct pollyufc_outcome *outcome);

#endif
