/* What `pollyufc run` says of one run, in the form that --json prints and the view reads. */
#ifndef POLLYUFC_TOOL_RUN_RESULT_H
#define POLLYUFC_TOOL_RUN_RESULT_H

#include "tool/measure/trial.h"

/* Call it soon after the run, while the governor still knows of it. The caller owns the result. */
json_t *pollyufc_run_result_make(const char *const *argv, const struct pollyufc_trial *trial);

#endif
