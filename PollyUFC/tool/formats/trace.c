#include "tool/formats/trace.h"

#include "client/trace_path.h"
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

/* A region may run with several sizes and caps; those under which it spent most time are shown. */
static void region_add_choice(json_t *region, const json_t *event, double seconds) {
  static const char *const keys[] = {"source", "sizes",   "threads",
                                     "bound",  "cap_khz", "model_cap_khz"};
  json_t *by_cap = json_object_get(region, "seconds_by_cap_khz");
  g_autofree char *cap = g_strdup_printf("%.0f", pollyufc_event_figure(event, "cap_khz"));
  region_add_figure(by_cap, cap, seconds);
  const char *other;
  const json_t *other_seconds;
  json_object_foreach(by_cap, other, other_seconds) {
    if (json_number_value(other_seconds) > json_number_value(json_object_get(by_cap, cap)))
      return;
  }
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    json_object_set(region, keys[i], event_member(event, keys[i]));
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
}

/* `regions` keeps the result. */
static json_t *region_get(json_t *regions, const json_t *event) {
  g_autofree char *key = pollyufc_event_key(event);
  if (!json_object_get(regions, key)) {
    json_t *region = event_place(event);
    json_object_update_new(region, json_pack("{s:i, s:f, s:{}, s:[]}", "count", 0, "seconds", 0.0,
                                             "seconds_by_cap_khz", "raises"));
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

/* A thread's time in regions. */
struct load {
  double seconds;
  double simulated_seconds;
};

static struct load *thread_load(GHashTable *loads, const json_t *event) {
  gint64 thread = json_integer_value(event_member(event, "pid")) * POLLYUFC_MERGED_TRACK +
                  json_integer_value(event_member(event, "tid")) % POLLYUFC_MERGED_TRACK;
  if (!g_hash_table_contains(loads, &thread))
    g_hash_table_insert(loads, g_memdup2(&thread, sizeof thread), g_new0(struct load, 1));
  return g_hash_table_lookup(loads, &thread);
}

/* The run is as much longer as its busiest thread. Power is the socket's, so threads' powers are
 * averaged, not added. */
void pollyufc_traces_simulate(const json_t *events, double wall_seconds, double *seconds,
                              double *joules) {
  g_autoptr(GHashTable) loads = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
  struct load busiest = {0};
  double all_seconds = 0;
  double all_joules = 0;
  size_t i;
  const json_t *event;
  json_array_foreach(events, i, event) {
    if (!pollyufc_event_is(event, "X", NULL))
      continue;
    struct load *load = thread_load(loads, event);
    load->seconds += pollyufc_event_figure(event, "dur") * 1e-6;
    load->simulated_seconds += pollyufc_event_figure(event, "simulated_seconds");
    if (load->simulated_seconds > busiest.simulated_seconds)
      busiest = *load;
    all_seconds += pollyufc_event_figure(event, "simulated_seconds");
    all_joules += pollyufc_event_figure(event, "simulated_joules");
  }
  double outside_seconds = fmax(0, wall_seconds - busiest.seconds);
  *seconds = outside_seconds + busiest.simulated_seconds;
  *joules = outside_seconds *
                pollyufc_event_figure(pollyufc_traces_header(events), "simulated_outside_watts") +
            (all_seconds > 0 ? all_joules / all_seconds * busiest.simulated_seconds : 0);
}
