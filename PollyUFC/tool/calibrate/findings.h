/* What `pollyufc calibrate` prints when it is done. */
#ifndef POLLYUFC_TOOL_CALIBRATE_FINDINGS_H
#define POLLYUFC_TOOL_CALIBRATE_FINDINGS_H

#include "tool/calibrate/fit.h"

#include <jansson.h>

struct pollyufc_findings {
  const char *path;
  struct pollyufc_machine machine;
  struct pollyufc_policy policy;
  const GPtrArray *sweeps;
  struct pollyufc_program_fit *programs; /* One for each sweep. */
};

/* The caller owns the result. */
json_t *pollyufc_findings_to_json(const struct pollyufc_findings *findings);

void pollyufc_findings_print(const struct pollyufc_findings *findings);

#endif
