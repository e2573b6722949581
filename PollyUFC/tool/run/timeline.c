#include "tool/run/view.h"

#include "tool/formats/trace.h"
#include "tool/support/cli.h"
#include "tool/support/units.h"

#include <math.h>

enum { COLUMNS = 64 };

struct timeline {
  double process;
  double start_us;
  double end_us;
  double max_khz;
  double requested_khz[COLUMNS];
  double applied_khz[COLUMNS];
  double shares[COLUMNS][POLLYUFC_LISTED_REGIONS + 1]; /* Of each column; the last for the rest. */
};

static double column_us(const struct timeline *timeline, double column) {
  return timeline->start_us + (timeline->end_us - timeline->start_us) * column / COLUMNS;
}

static bool event_is_drawn(const struct timeline *timeline, const json_t *event, const char *kind) {
  return pollyufc_event_is(event, kind, NULL) &&
         pollyufc_event_figure(event, "pid") == timeline->process;
}

static unsigned event_region(GPtrArray *keys, const json_t *event) {
  g_autofree char *key = pollyufc_event_key(event);
  unsigned index;
  return g_ptr_array_find_with_equal_func(keys, key, g_str_equal, &index) ? index
                                                                          : POLLYUFC_LISTED_REGIONS;
}

/* There is no cap until an event says so. */
static void timeline_frame(struct timeline *timeline, const json_t *events, const json_t *regions) {
  struct pollyufc_extent extent = pollyufc_traces_extent(events);
  *timeline = (struct timeline){.process = pollyufc_traces_process(events, regions),
                                .start_us = extent.start_us,
                                .end_us = extent.end_us};
  double max_khz = pollyufc_figure_at(pollyufc_traces_header(events), "uncore_max_khz");
  for (unsigned column = 0; column < COLUMNS; column++)
    timeline->requested_khz[column] = timeline->applied_khz[column] = timeline->max_khz = max_khz;
}

static void timeline_add_region(struct timeline *timeline, const json_t *event, unsigned region) {
  double start_us = pollyufc_event_figure(event, "ts");
  double end_us = start_us + pollyufc_event_figure(event, "dur");
  for (unsigned column = 0; column < COLUMNS; column++) {
    double left_us = column_us(timeline, column);
    double right_us = column_us(timeline, column + 1);
    timeline->shares[column][region] +=
        fmax(0, fmin(end_us, right_us) - fmax(start_us, left_us)) / (right_us - left_us);
  }
}

/* A column shows the caps at its middle. Their events come in the order of time. */
static void timeline_add_caps(struct timeline *timeline, const json_t *event) {
  for (unsigned column = 0; column < COLUMNS; column++)
    if (column_us(timeline, column + 0.5) >= pollyufc_event_figure(event, "ts")) {
      timeline->requested_khz[column] = pollyufc_event_figure(event, "requested");
      timeline->applied_khz[column] = pollyufc_event_figure(event, "applied");
    }
}

/* The highest frequency of the timeline that is under `ceiling_khz`, or 0. */
static double timeline_next_khz(const struct timeline *timeline, double ceiling_khz) {
  double khz = 0;
  for (unsigned column = 0; column < COLUMNS; column++) {
    if (timeline->requested_khz[column] < ceiling_khz)
      khz = fmax(khz, timeline->requested_khz[column]);
    if (timeline->applied_khz[column] < ceiling_khz)
      khz = fmax(khz, timeline->applied_khz[column]);
  }
  return khz;
}

static void row_print(const struct timeline *timeline, double khz) {
  printf("  %7s |", pollyufc_cap(khz, timeline->max_khz).text);
  for (unsigned column = 0; column < COLUMNS; column++)
    putchar(timeline->applied_khz[column] == khz     ? '#'
            : timeline->requested_khz[column] == khz ? '.'
                                                     : ' ');
  puts("|");
}

/* The letter of the region that fills most of a column, if regions fill a quarter of it. */
static char column_letter(const double *shares) {
  unsigned best = 0;
  double total = 0;
  for (unsigned region = 0; region <= POLLYUFC_LISTED_REGIONS; region++) {
    total += shares[region];
    if (shares[region] > shares[best])
      best = region;
  }
  return total < 0.25 ? ' ' : best == POLLYUFC_LISTED_REGIONS ? '*' : 'A' + best;
}

static bool timeline_was_ignored(const struct timeline *timeline) {
  double top_khz = timeline_next_khz(timeline, INFINITY);
  bool was_asked = false;
  for (unsigned column = 0; column < COLUMNS; column++) {
    if (timeline->applied_khz[column] < top_khz)
      return false;
    was_asked |= timeline->requested_khz[column] < top_khz;
  }
  return was_asked;
}

static void timeline_draw(const struct timeline *timeline) {
  puts("\nCaps over time (# the limit in force, . asked for but not in force)");
  for (double khz = timeline_next_khz(timeline, INFINITY); khz > 0;) {
    row_print(timeline, khz);
    khz = timeline_next_khz(timeline, khz);
  }
  printf("  %7s |", "region");
  for (unsigned column = 0; column < COLUMNS; column++)
    putchar(column_letter(timeline->shares[column]));
  printf("|\n  %7s  0%*s\n", "", COLUMNS - 1,
         pollyufc_quantity((timeline->end_us - timeline->start_us) * 1e-6, "s").text);
  if (timeline_was_ignored(timeline))
    puts("  No cap came into force. For a run that is long enough, 'pollyufc doctor' says why.");
}

void pollyufc_timeline_print(const json_t *events, const json_t *regions) {
  g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
  for (size_t i = 0; i < MIN(json_array_size(regions), POLLYUFC_LISTED_REGIONS); i++)
    g_ptr_array_add(keys, pollyufc_event_key(json_array_get(regions, i)));
  struct timeline timeline;
  timeline_frame(&timeline, events, regions);
  if (!keys->len || !(timeline.end_us > timeline.start_us))
    return;
  size_t i;
  const json_t *event;
  json_array_foreach(events, i, event) {
    if (event_is_drawn(&timeline, event, "X"))
      timeline_add_region(&timeline, event, event_region(keys, event));
    else if (event_is_drawn(&timeline, event, "C"))
      timeline_add_caps(&timeline, event);
  }
  timeline_draw(&timeline);
}
