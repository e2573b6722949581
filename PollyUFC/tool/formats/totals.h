/* A run's time by place in the source. Each list has the longest first; the caller releases it. */
#ifndef POLLYUFC_TOOL_FORMATS_TOTALS_H
#define POLLYUFC_TOOL_FORMATS_TOTALS_H

#include <jansson.h>

/* The regions that ran. */
json_t *pollyufc_totals_of_regions(const json_t *events);

/* The loops and calls that no model fits, each with its own time and the reason. */
json_t *pollyufc_totals_of_marks(const json_t *events);

#endif
