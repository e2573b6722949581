/* What the traces of one run's processes say together. */
#ifndef POLLYUFC_TOOL_FORMATS_TRACE_H
#define POLLYUFC_TOOL_FORMATS_TRACE_H

#include "support/error.h"

#include <glib.h>
#include <jansson.h>

/* The arguments of the first process's metadata, preferring one that entered a region; or NULL. */
const json_t *pollyufc_traces_header(const json_t *events);

/* Whether the governor had a cap in force for any process. */
bool pollyufc_traces_show_cap(const json_t *events);

/* Whether an event is of this kind ("ph") and, unless NULL, has this name. */
bool pollyufc_event_is(const json_t *event, const char *kind, const char *name);

/* A member of an event, or of its arguments; NAN where it is not a number. */
double pollyufc_event_figure(const json_t *event, const char *key);

/* Names the place in the source that a region's or the guard's event is about. The caller frees
 * the result with g_free. */
char *pollyufc_event_key(const json_t *event);

/* As in "gemm gemm.c:12", with a long function cut short. The caller frees it with g_free. */
char *pollyufc_region_label(const json_t *region);

/* The totals of each region, the longest first, in an array that the caller releases. */
json_t *pollyufc_traces_regions(const json_t *events);

/* The process that first ran the longest of `regions`, else the first that left a trace; or NAN. */
double pollyufc_traces_process(const json_t *events, const json_t *regions);

/* The parts of a run of `wall_seconds` for one process, in an object that the caller releases. */
json_t *pollyufc_traces_shares(const json_t *events, double process, double wall_seconds);

/* What a run of `wall_seconds` would have taken on the simulated device. */
void pollyufc_traces_simulate(const json_t *events, double wall_seconds, double *seconds,
                              double *joules);

#endif
