#include "tool/formats/totals.h"

#include "tool/formats/trace.h"
#include "tool/support/cli.h"

#include <math.h>

/* A figure that some event lacks is unknown in the total. */
static void total_add(json_t *totals, const char *key, double figure) {
  json_t *total = json_object_get(totals, key);
  json_object_set_new(
      totals, key, pollyufc_json_figure(figure + (total ? pollyufc_json_figure_value(total) : 0)));
}

/* Returns whether this frequency now has the most time. */
static bool seconds_add(json_t *by_khz, double khz, double seconds) {
  g_autofree char *key = g_strdup_printf("%.0f", khz);
  total_add(by_khz, key, seconds);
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
  static const char *const keys[] = {
      "source", "sizes", "threads", "bound", "cap_khz", "model_cap_khz", "max_slowdown_percent"};
  if (!seconds_add(json_object_get(region, "seconds_by_cap_khz"),
                   pollyufc_event_figure(event, "cap_khz"), seconds))
    return;
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    json_object_set(region, keys[i], pollyufc_event_member(event, keys[i]));
}

/* The same for the limit that was in force. Older traces do not tell it. */
static void region_add_limit(json_t *region, const json_t *event, double seconds) {
  json_t *khz = pollyufc_event_member(event, "applied_khz"),
         *reason = pollyufc_event_member(event, "reason");
  if (!khz || !seconds_add(json_object_get(region, "seconds_by_applied_khz"),
                           json_number_value(khz), seconds))
    return;
  json_object_set(region, "applied_khz", khz);
  if (reason)
    json_object_set(region, "reason", reason);
}

/* An event that does not say is one execution. */
static void place_count(json_t *place, const json_t *event) {
  double more = pollyufc_event_figure(event, "count");
  double count = json_number_value(json_object_get(place, "count")) + (more >= 0 ? more : 1);
  json_object_set_new(place, "count", json_integer((json_int_t)fmin(count, 0x1p62)));
}

static void region_add(json_t *region, const json_t *event) {
  static const char *const sums[] = {"predicted_seconds", "predicted_joules", "flops",
                                     "dram_bytes"};
  double seconds = pollyufc_event_figure(event, "dur") * 1e-6;
  place_count(region, event);
  total_add(region, "seconds", seconds);
  for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
    total_add(region, sums[i], pollyufc_event_figure(event, sums[i]));
  region_add_choice(region, event, seconds);
  region_add_limit(region, event, seconds);
  if (json_equal(json_object_get(region, "applied_khz"), json_object_get(region, "cap_khz")))
    json_object_del(region, "reason");
}

/* `regions` keeps the result. */
static json_t *region_get(json_t *regions, const json_t *event) {
  g_autofree char *key = pollyufc_event_key(event);
  if (!json_object_get(regions, key)) {
    json_t *region = pollyufc_event_place(event);
    json_object_update_new(region,
                           json_pack("{s:i, s:f, s:{}, s:{}, s:[]}", "count", 0, "seconds", 0.0,
                                     "seconds_by_cap_khz", "seconds_by_applied_khz", "raises"));
    json_object_set_new(regions, key, region);
  }
  return json_object_get(regions, key);
}

static void place_copy(json_t *place, const json_t *event, const char *const *keys) {
  for (; *keys; keys++)
    json_object_set_new(place, *keys, json_deep_copy(pollyufc_event_member(event, *keys)));
}

/* A region has a curve for each kind of size and each process; the longest timed is shown. */
static void region_add_curve(json_t *region, const json_t *event) {
  double seconds = pollyufc_event_figure(event, "seconds");
  if (seconds < pollyufc_figure_at(json_object_get(region, "curve"), "seconds"))
    return;
  json_t *curve = json_object();
  place_copy(curve, event,
             (const char *const[]){"confidence", "cap_khz", "seconds", "restarts", "points", NULL});
  json_object_set_new(region, "curve", curve);
}

static int place_compare(const void *left, const void *right) {
  double a = pollyufc_figure_at(*(json_t *const *)left, "seconds");
  double b = pollyufc_figure_at(*(json_t *const *)right, "seconds");
  return (a < b) - (a > b);
}

static json_t *places_sort(json_t *places) {
  g_autoptr(GPtrArray) sorted = g_ptr_array_new();
  const char *key;
  json_t *place;
  json_object_foreach(places, key, place) g_ptr_array_add(sorted, place);
  g_ptr_array_sort(sorted, place_compare);
  json_t *list = json_array();
  for (unsigned i = 0; i < sorted->len; i++)
    json_array_append(list, sorted->pdata[i]);
  return list;
}

json_t *pollyufc_totals_of_regions(const json_t *events) {
  json_auto_t *regions = json_object();
  size_t i;
  json_t *event;
  json_array_foreach(events, i, event) {
    if (pollyufc_event_is(event, "X", NULL) &&
        g_str_equal(pollyufc_text_at(event, "cat"), "region"))
      region_add(region_get(regions, event), event);
  }
  json_array_foreach(events, i, event) {
    g_autofree char *key = pollyufc_event_is(event, "i", NULL) ? pollyufc_event_key(event) : NULL;
    json_t *region = key ? json_object_get(regions, key) : NULL;
    if (region && pollyufc_event_is(event, "i", "guard"))
      json_array_append_new(json_object_get(region, "raises"),
                            json_deep_copy(json_object_get(event, "args")));
    else if (region && pollyufc_event_is(event, "i", "curve"))
      region_add_curve(region, event);
  }
  return places_sort(regions);
}

static void marks_add(json_t *marks, const json_t *event) {
  g_autofree char *key = pollyufc_event_key(event);
  json_t *mark = json_object_get(marks, key);
  if (!mark) {
    mark = pollyufc_event_place(event);
    place_copy(mark, event, (const char *const[]){"reason", "advice", "turned_off", NULL});
    json_object_set_new(marks, key, mark);
  }
  place_count(mark, event);
  total_add(mark, "seconds", pollyufc_event_figure(event, "seconds"));
}

json_t *pollyufc_totals_of_marks(const json_t *events) {
  json_auto_t *marks = json_object();
  size_t i;
  const json_t *event;
  json_array_foreach(events, i, event) {
    if (pollyufc_event_is(event, "i", "mark"))
      marks_add(marks, event);
  }
  return places_sort(marks);
}
