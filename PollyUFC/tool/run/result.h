/* What `pollyufc run` says of one run, in the form that --json prints and the view reads. */
#ifndef POLLYUFC_TOOL_RUN_RESULT_H
#define POLLYUFC_TOOL_RUN_RESULT_H

#include "tool/measure/trial.h"

/* Call it soon after the run, while the governor still knows of it. The caller owns the result. */
json_t *pollyufc_run_result_make(const char *const *argv, const struct pollyufc_trial *trial);

/* Adds what only the command saw to the trial's events, and their answer (answer.h) to the result.
 * Call it after any comparison. */
void pollyufc_run_result_conclude(json_t *result, const struct pollyufc_trial *trial);

#endif
