/* What `pollyufc calibrate` prints when it is done. */
#ifndef POLLYUFC_TOOL_CALIBRATE_FINDINGS_H
#define POLLYUFC_TOOL_CALIBRATE_FINDINGS_H

#include "tool/calibrate/fit.h"

#include <jansson.h>

/* `programs` has one fit for each sweep. The caller owns the result. */
json_t *pollyufc_findings_to_json(const struct pollyufc_machine *machine, const char *path,
                                 const GPtrArray *sweeps,
                                 const struct pollyufc_program_fit *programs);

void pollyufc_findings_print(const struct pollyufc_machine *machine, const char *path,
                            const GPtrArray *sweeps, const struct pollyufc_program_fit *programs);

#endif
