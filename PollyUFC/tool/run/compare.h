/* Capped against uncapped runs. */
#ifndef POLLYUFC_TOOL_RUN_COMPARE_H
#define POLLYUFC_TOOL_RUN_COMPARE_H

#include "support/error.h"

#include <jansson.h>
#include <stdint.h>

/* Runs `pairs` pairs, and returns their time, energy and EDP with the changes, which the caller
 * releases. Each run reads the file `input`, or nothing if that is NULL. `cap_khz` is one cap for
 * each capped run, or 0. NULL if a run fails or is interrupted. */
json_t *pollyufc_compare(const char *const *argv, const char *input, unsigned pairs,
                         bool is_simulated, uint32_t cap_khz, struct pollyufc_error *error);

#endif
