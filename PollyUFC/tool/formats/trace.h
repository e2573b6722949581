/* The events of one run's processes, and what their headers say together. */
#ifndef POLLYUFC_TOOL_FORMATS_TRACE_H
#define POLLYUFC_TOOL_FORMATS_TRACE_H

#include "support/error.h"

#include <glib.h>
#include <jansson.h>

/* The metadata event in which `pollyufc run` adds what only it saw. */
#define POLLYUFC_RUN_EVENT "pollyufc_run"

/* The arguments of the first process's metadata, preferring one that entered a region; or NULL. */
const json_t *pollyufc_traces_header(const json_t *events);

/* The arguments of POLLYUFC_RUN_EVENT, or NULL. */
const json_t *pollyufc_traces_run(const json_t *events);

/* Whether the governor had a cap in force for any process. */
bool pollyufc_traces_show_cap(const json_t *events);

/* Whether an event is of this kind ("ph") and, unless NULL, has this name. */
bool pollyufc_event_is(const json_t *event, const char *kind, const char *name);

/* A member of an event's arguments, or else of the event; NULL, or NAN, where there is none. */
json_t *pollyufc_event_member(const json_t *event, const char *key);
double pollyufc_event_figure(const json_t *event, const char *key);

/* The members that tell regions apart, in an object that the caller releases. */
json_t *pollyufc_event_place(const json_t *event);

/* The same as text, which the caller frees with g_free. */
char *pollyufc_event_key(const json_t *event);

/* As in "gemm gemm.c:12", with a long function cut short. The caller frees it with g_free. */
char *pollyufc_region_label(const json_t *region);

/* The process that first ran the longest of `regions`, else the first that left a trace; or NAN. */
double pollyufc_traces_process(const json_t *events, const json_t *regions);

/* The whole run on the events' clock, as far as they tell it. Empty if `end_us` is no later. */
struct pollyufc_extent {
  double start_us;
  double end_us;
};
struct pollyufc_extent pollyufc_traces_extent(const json_t *events);

/* The parts of a run of `wall_seconds` for one process, in an object that the caller releases. */
json_t *pollyufc_traces_shares(const json_t *events, double process, double wall_seconds);

/* A run of `wall_seconds` under its caps and without them: on the simulated device, or else as
 * predicted. NAN where no process tells it. */
struct pollyufc_run_effect {
  double seconds;
  double joules;
  double uncapped_seconds;
  double uncapped_joules;
};
struct pollyufc_run_effect pollyufc_traces_effect(const json_t *events, double wall_seconds);

#endif
