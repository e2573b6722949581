/* The checks of `pollyufc doctor`. None of them changes anything or starts a governor. */
#ifndef POLLYUFC_TOOL_DOCTOR_CHECKS_H
#define POLLYUFC_TOOL_DOCTOR_CHECKS_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* Adds a finding to the report's "checks". A lack has a next step; for none, `step` is NULL. */
G_GNUC_PRINTF(5, 6)
void pollyufc_finding_add(json_t *report, const char *name, bool is_fine, const char *step,
                          const char *format, ...);

/* The variables, the profile, the device and the governor. Returns whether a program would be
 * capped. */
bool pollyufc_check_capping(json_t *report);

/* Energy and hardware counters. */
void pollyufc_check_meters(json_t *report);

/* The plugin, the library and clang. */
void pollyufc_check_installation(json_t *report);

#endif
