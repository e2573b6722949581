/* The result of `pollyufc run` for a terminal. */
#ifndef POLLYUFC_TOOL_RUN_VIEW_H
#define POLLYUFC_TOOL_RUN_VIEW_H

#include <jansson.h>

/* The longest regions are listed, under the letters from A on. */
enum { POLLYUFC_LISTED_REGIONS = 20 };

void pollyufc_view_print(const json_t *result, const json_t *events);

/* Draws the whole run, with the caps of the process that ran the longest region. */
void pollyufc_timeline_print(const json_t *events, const json_t *regions);

#endif
