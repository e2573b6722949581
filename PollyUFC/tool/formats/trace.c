#include "tool/formats/trace.h"

#include "tool/support/cli.h"

#include <math.h>

static json_t *event_member(const json_t *event, const char *key) {
  json_t *member = json_object_get(json_object_get(event, "args"), key);
  return member ? member : json_object_get(event, key);
}

double pollyufc_event_figure(const json_t *event, const char *key) {
  return pollyufc_json_figure_value(event_member(event, key));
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

/* The members that tell regions apart. */
static json_t *event_place(const json_t *event) {
  json_t *function = event_member(event, "function");
  return json_pack("{s:O?, s:O?, s:O?, s:O?}", "function",
                   function ? function : event_member(event, "name"), "file",
                   event_member(event, "file"), "line", event_member(event, "line"), "phase",
                   event_member(event, "phase"));
}

char *pollyufc_event_key(const json_t *event) {
  json_auto_t *place = event_place(event);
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

/* A figure that some event lacks is unknown in the total. */
static void region_add_figure(json_t *region, const char *key, double figure) {
  json_t *total = json_object_get(region, key);
  json_object_set_new(
      region, key, pollyufc_json_figure(figure + (total ? pollyufc_json_figure_value(total) : 0)));
}

/* Returns whether this frequency now has the most time. */
static bool seconds_add(json_t *by_khz, double khz, double seconds) {
  g_autofree char *key = g_strdup_printf("%.0f", khz);
  region_add_figure(by_khz, key, seconds);
  const char *other;
  const json_t *other_seconds;
  json_object_foreach(by_khz, other, other_seconds) {
    if (json_number_value(other_seconds) > json_number_value(json_object_get(by_khz, key)))
      return false;
  }
  return true;
}

/* A region may run with several sizes and caps; those under which it spent most time are shown. */
static void region_add_choice(json_t *region, const json_t *event, double seconds) {
  static const char *const keys[] = {"source", "sizes",   "threads",
                                     "bound",  "cap_khz", "model_cap_khz"};
  if (!seconds_add(json_object_get(region, "seconds_by_cap_khz"),
                   pollyufc_event_figure(event, "cap_khz"), seconds))
    return;
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    json_object_set(region, keys[i], event_member(event, keys[i]));
}

/* The same for the limit that was in force. Older traces do not tell it. */
static void region_add_limit(json_t *region, const json_t *event, double seconds) {
  json_t *khz = event_member(event, "applied_khz"), *reason = event_member(event, "reason");
  if (!khz || !seconds_add(json_object_get(region, "seconds_by_applied_khz"),
                           json_number_value(khz), seconds))
    return;
  json_object_set(region, "applied_khz", khz);
  if (reason)
    json_object_set(region, "reason", reason);
}

static void region_add(json_t *region, const json_t *event) {
  static const char *const sums[] = {"predicted_seconds", "predicted_joules", "flops",
                                     "dram_bytes"};
  double seconds = pollyufc_event_figure(event, "dur") * 1e-6;
  json_t *count = json_object_get(region, "count");
  json_integer_set(count,
                   json_integer_value(count) + json_integer_value(event_member(event, "count")));
  region_add_figure(region, "seconds", seconds);
  for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
    region_add_figure(region, sums[i], pollyufc_event_figure(event, sums[i]));
  region_add_choice(region, event, seconds);
  region_add_limit(region, event, seconds);
  if (json_equal(json_object_get(region, "applied_khz"), json_object_get(region, "cap_khz")))
    json_object_del(region, "reason");
}

/* `regions` keeps the result. */
static json_t *region_get(json_t *regions, const json_t *event) {
  g_autofree char *key = pollyufc_event_key(event);
  if (!json_object_get(regions, key)) {
    json_t *region = event_place(event);
    json_object_update_new(region,
                           json_pack("{s:i, s:f, s:{}, s:{}, s:[]}", "count", 0, "seconds", 0.0,
                                     "seconds_by_cap_khz", "seconds_by_applied_khz", "raises"));
    json_object_set_new(regions, key, region);
  }
  return json_object_get(regions, key);
}

static int region_compare(const void *left, const void *right) {
  double a = pollyufc_event_figure(*(json_t *const *)left, "seconds");
  double b = pollyufc_event_figure(*(json_t *const *)right, "seconds");
  return (a < b) - (a > b);
}

json_t *pollyufc_traces_regions(const json_t *events) {
  json_auto_t *regions = json_object();
  size_t i;
  json_t *event;
  json_array_foreach(events, i, event) {
    if (pollyufc_event_is(event, "X", NULL))
      region_add(region_get(regions, event), event);
    else if (pollyufc_event_is(event, "i", "guard"))
      json_array_append(json_object_get(region_get(regions, event), "raises"),
                        json_object_get(event, "args"));
  }
  g_autoptr(GPtrArray) sorted = g_ptr_array_new();
  const char *key;
  json_t *region;
  json_object_foreach(regions, key, region) g_ptr_array_add(sorted, region);
  g_ptr_array_sort(sorted, region_compare);
  json_t *list = json_array();
  for (i = 0; i < sorted->len; i++)
    json_array_append(list, sorted->pdata[i]);
  return list;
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

static double header_share_seconds(const json_t *header, const char *name) {
  return fmax(0, pollyufc_figure_at(event_member(header, "shares"), name) *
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

/* Power is the socket's, so one process speaks for all: the one that was longest in regions. The
 * run's time beyond that process's is taken to be uncapped. */
void pollyufc_traces_simulate(const json_t *events, double wall_seconds, double *seconds,
                              double *joules) {
  const json_t *busiest = NULL, *event;
  size_t i;
  json_array_foreach(events, i, event) {
    if (pollyufc_event_is(event, "M", "pollyufc") && event_member(event, "simulated_joules") &&
        (!busiest ||
         header_share_seconds(event, "modelled") > header_share_seconds(busiest, "modelled")))
      busiest = event;
  }
  double rest_seconds = fmax(0, wall_seconds - pollyufc_event_figure(busiest, "seconds"));
  *seconds = rest_seconds + pollyufc_event_figure(busiest, "simulated_seconds");
  *joules = rest_seconds * pollyufc_event_figure(busiest, "simulated_outside_watts") +
            pollyufc_event_figure(busiest, "simulated_joules");
}
