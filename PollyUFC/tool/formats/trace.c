#include "tool/formats/trace.h"

#include "tool/support/cli.h"

#include <math.h>

json_t *pollyufc_event_member(const json_t *event, const char *key) {
  json_t *member = json_object_get(json_object_get(event, "args"), key);
  return member ? member : json_object_get(event, key);
}

double pollyufc_event_figure(const json_t *event, const char *key) {
  return pollyufc_json_figure_value(pollyufc_event_member(event, key));
}

bool pollyufc_event_is(const json_t *event, const char *kind, const char *name) {
  return g_str_equal(pollyufc_text_at(event, "ph"), kind) &&
         (!name || g_str_equal(pollyufc_text_at(event, "name"), name));
}

const json_t *pollyufc_traces_header(const json_t *events) {
  const json_t *header = NULL;
  size_t i;
  const json_t *event;
  json_array_foreach(events, i, event) {
    if (pollyufc_event_is(event, "M", "pollyufc") &&
        !json_is_string(json_object_get(header, "machine")))
      header = json_object_get(event, "args");
  }
  return header;
}

const json_t *pollyufc_traces_run(const json_t *events) {
  for (size_t i = json_array_size(events); i-- > 0;)
    if (pollyufc_event_is(json_array_get(events, i), "M", POLLYUFC_RUN_EVENT))
      return json_object_get(json_array_get(events, i), "args");
  return NULL;
}

bool pollyufc_traces_show_cap(const json_t *events) {
  double max_khz = pollyufc_event_figure(pollyufc_traces_header(events), "uncore_max_khz");
  size_t i;
  const json_t *event;
  json_array_foreach(events, i, event) {
    if (pollyufc_event_is(event, "C", "cap_khz") &&
        pollyufc_event_figure(event, "applied") != max_khz)
      return true;
  }
  return false;
}

json_t *pollyufc_event_place(const json_t *event) {
  json_t *function = pollyufc_event_member(event, "function");
  return json_pack("{s:O?, s:O?, s:O?, s:O?}", "function",
                   function ? function : pollyufc_event_member(event, "name"), "file",
                   pollyufc_event_member(event, "file"), "line",
                   pollyufc_event_member(event, "line"), "phase",
                   pollyufc_event_member(event, "phase"));
}

char *pollyufc_event_key(const json_t *event) {
  json_auto_t *place = pollyufc_event_place(event);
  return json_dumps(place, JSON_COMPACT);
}

char *pollyufc_region_label(const json_t *region) {
  enum { WIDEST_FUNCTION = 40 };
  const char *function = pollyufc_text_at(region, "function");
  const char *file = pollyufc_text_at(region, "file"), *slash = strrchr(file, '/');
  long kept = MIN(WIDEST_FUNCTION, g_utf8_strlen(function, -1));
  GString *label = g_string_new_len(function, g_utf8_offset_to_pointer(function, kept) - function);
  if (*file)
    g_string_append_printf(label, " %s", slash ? slash + 1 : file);
  if (pollyufc_figure_at(region, "line") > 0)
    g_string_append_printf(label, ":%.0f", pollyufc_figure_at(region, "line"));
  else if (pollyufc_figure_at(region, "phase") > 0)
    g_string_append_printf(label, " (phase %.0f)", pollyufc_figure_at(region, "phase"));
  return g_string_free(label, FALSE);
}

double pollyufc_traces_process(const json_t *events, const json_t *regions) {
  const json_t *longest = json_array_get(regions, 0);
  g_autofree char *wanted = longest ? pollyufc_event_key(longest) : NULL;
  size_t i;
  const json_t *event;
  json_array_foreach(events, i, event) {
    g_autofree char *key = pollyufc_event_is(event, "X", NULL) ? pollyufc_event_key(event) : NULL;
    if (wanted ? !g_strcmp0(key, wanted) : pollyufc_event_is(event, "M", "pollyufc"))
      return pollyufc_event_figure(event, "pid");
  }
  return NAN;
}

/* The time of metadata that tells no length is not on the clock. */
struct pollyufc_extent pollyufc_traces_extent(const json_t *events) {
  struct pollyufc_extent extent = {INFINITY, -INFINITY};
  size_t i;
  const json_t *event;
  json_array_foreach(events, i, event) {
    double start_us = pollyufc_event_figure(event, "ts"), length_us = NAN;
    if (pollyufc_event_is(event, "X", NULL))
      length_us = pollyufc_event_figure(event, "dur");
    else if (pollyufc_event_is(event, "C", "cap_khz"))
      length_us = 0;
    else if (pollyufc_event_is(event, "M", NULL) && start_us > 0)
      length_us = 1e6 * pollyufc_event_figure(event, "seconds");
    if (!isnan(length_us))
      extent = (struct pollyufc_extent){fmin(extent.start_us, start_us),
                                        fmax(extent.end_us, start_us + length_us)};
  }
  return extent;
}

static double header_share_seconds(const json_t *header, const char *name) {
  return fmax(0, pollyufc_figure_at(pollyufc_event_member(header, "shares"), name) *
                     pollyufc_event_figure(header, "seconds"));
}

/* The time before the process started and after it ended is outside. A process that has called exec
 * has a header for each program. */
json_t *pollyufc_traces_shares(const json_t *events, double process, double wall_seconds) {
  enum { MODELLED, LEARNED, WAITING, OUTSIDE, SHARES = 6 };
  static const char *const names[SHARES] = {"modelled", "learned",   "waiting",
                                            "outside",  "cap_asked", "cap_in_force"};
  double seconds[SHARES] = {0};
  size_t i;
  const json_t *event;
  json_array_foreach(events, i, event) {
    if (pollyufc_event_is(event, "M", "pollyufc") && pollyufc_event_figure(event, "pid") == process)
      for (unsigned share = 0; share < SHARES; share++)
        seconds[share] += header_share_seconds(event, names[share]);
  }
  double known_seconds = seconds[MODELLED] + seconds[LEARNED] + seconds[WAITING];
  wall_seconds = fmax(wall_seconds, known_seconds);
  seconds[OUTSIDE] = wall_seconds - known_seconds;
  json_t *shares = json_object();
  for (unsigned share = 0; share < SHARES; share++)
    json_object_set_new(shares, names[share], json_real(fmin(1, seconds[share] / wall_seconds)));
  return shares;
}

static double header_region_seconds(const json_t *header) {
  return header_share_seconds(header, "modelled") + header_share_seconds(header, "learned");
}

/* A header has either kind. */
static double header_estimate(const json_t *header, const char *simulated, const char *predicted) {
  return pollyufc_event_figure(header,
                               pollyufc_event_member(header, simulated) ? simulated : predicted);
}

/* Power is the socket's, so one process speaks for all: the one that was longest in regions. The
 * run's time beyond that process's is taken to be uncapped. */
struct pollyufc_run_effect pollyufc_traces_effect(const json_t *events, double wall_seconds) {
  const json_t *busiest = NULL, *event;
  size_t i;
  json_array_foreach(events, i, event) {
    if (pollyufc_event_is(event, "M", "pollyufc") &&
        !isnan(header_estimate(event, "simulated_joules", "predicted_joules")) &&
        (!busiest || header_region_seconds(event) > header_region_seconds(busiest)))
      busiest = event;
  }
  double rest_seconds = fmax(0, wall_seconds - pollyufc_event_figure(busiest, "seconds"));
  double rest_joules =
      rest_seconds * header_estimate(busiest, "simulated_outside_watts", "predicted_outside_watts");
  return (struct pollyufc_run_effect){
      rest_seconds + header_estimate(busiest, "simulated_seconds", "predicted_seconds"),
      rest_joules + header_estimate(busiest, "simulated_joules", "predicted_joules"),
      rest_seconds + pollyufc_event_figure(busiest, "uncapped_seconds"),
      rest_joules + pollyufc_event_figure(busiest, "uncapped_joules")};
}
