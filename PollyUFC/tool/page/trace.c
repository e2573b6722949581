/* Reads a trace: totals for each region, and as much of the timeline as a page can draw. */
#include "tool/page/document.h"

#include "tool/formats/trace.h"
#include "tool/page/schema.h"
#include "tool/support/cli.h"

#include <math.h>

enum { MOST_DRAWN = 3000 };
static const double SECONDS_PER_TICK = 1e-6;

static const struct pollyufc_field header_fields[] = {
    {.key = "machine", .type = POLLYUFC_TEXT},
    {.key = "backend", .type = POLLYUFC_TEXT},
    {.key = "reason", .type = POLLYUFC_TEXT},
    {.key = "simulated", .type = POLLYUFC_FLAG},
    {0},
};

static const struct pollyufc_field execution_argument_fields[] = {
    {.key = "file", .type = POLLYUFC_TEXT},
    {.key = "bound", .type = POLLYUFC_TEXT},
    {.key = "line"},
    {.key = "phase"},
    {.key = "flops"},
    {.key = "dram_bytes"},
    {.key = "cap_khz"},
    {.key = "applied_khz"},
    {.key = "reason", .type = POLLYUFC_TEXT},
    {.key = "predicted_seconds"},
    {.key = "count"},
    {0},
};

static const struct pollyufc_field execution_fields[] = {
    {.key = "name", .type = POLLYUFC_TEXT, .required = true},
    {.key = "ts", .required = true},
    {.key = "dur", .required = true},
    {.key = "args", .type = POLLYUFC_OBJECT, .members = execution_argument_fields},
    {0},
};

static const struct pollyufc_field cap_argument_fields[] = {
    {.key = "requested"}, {.key = "applied"}, {0}};

static const struct pollyufc_field cap_fields[] = {
    {.key = "ts", .required = true},
    {.key = "args", .type = POLLYUFC_OBJECT, .required = true, .members = cap_argument_fields},
    {0},
};

/* An execution of a region, or the time for which a cap held. */
struct span {
  double start_seconds;
  double seconds;
  json_t *drawn; /* What the page gets of it, less the times. Owned. */
};

struct timeline {
  json_t *regions;
  json_t *region_index; /* From a region's name and place to its index in `regions`. */
  GArray *executions;
  GArray *caps;
  double first_seconds;
  double last_seconds;
  bool is_incomplete;
};

static void timeline_add(struct timeline *timeline, GArray *spans, struct span span) {
  timeline->first_seconds = fmin(timeline->first_seconds, span.start_seconds);
  timeline->last_seconds = fmax(timeline->last_seconds, span.start_seconds + span.seconds);
  g_array_append_val(spans, span);
}

/* The index of the region that `execution` is of, which is added if it is new. */
static json_int_t region_index(struct timeline *timeline, const json_t *execution) {
  const json_t *arguments = json_object_get(execution, "args");
  json_auto_t *region =
      json_pack("{sO sO* sO* sO*}", "function", json_object_get(execution, "name"), "file",
                json_object_get(arguments, "file"), "line", json_object_get(arguments, "line"),
                "phase", json_object_get(arguments, "phase"));
  g_autofree char *key = json_dumps(region, JSON_COMPACT);
  if (!json_object_get(timeline->region_index, key)) {
    json_int_t index = (json_int_t)json_array_size(timeline->regions);
    json_object_set_new(timeline->region_index, key, json_integer(index));
    json_array_append(timeline->regions, region);
  }
  return json_integer_value(json_object_get(timeline->region_index, key));
}

/* An event may stand for `count` calls: its duration and its figures are then of them all. */
static void region_count(json_t *region, const json_t *arguments, double seconds) {
  static const char *const summed[] = {"predicted_seconds", "flops", "dram_bytes"};
  pollyufc_figure_add(region, "calls", fmax(1, pollyufc_figure_at(arguments, "count")));
  pollyufc_figure_add(region, "seconds", seconds);
  for (size_t i = 0; i < G_N_ELEMENTS(summed); i++)
    pollyufc_figure_add(region, summed[i], pollyufc_figure_at(arguments, summed[i]));
  /* Older traces tell only the request. */
  double cap_khz = pollyufc_figure_at(
      arguments, json_object_get(arguments, "applied_khz") ? "applied_khz" : "cap_khz");
  if (cap_khz > 0)
    pollyufc_figure_set(region, "cap_khz", fmin(cap_khz, pollyufc_figure_at(region, "cap_khz")));
}

static bool execution_add(struct timeline *timeline, json_t *event, struct pollyufc_error *error) {
  json_auto_t *execution = pollyufc_schema_pick(event, execution_fields, error);
  if (!execution)
    return false;
  const json_t *arguments = json_object_get(execution, "args");
  json_int_t region = region_index(timeline, execution);
  struct span span = {
      .start_seconds = pollyufc_figure_at(execution, "ts") * SECONDS_PER_TICK,
      .seconds = pollyufc_figure_at(execution, "dur") * SECONDS_PER_TICK,
      .drawn = json_pack("{sI sO* sO* sO* sO*}", "region", region, "bound",
                         json_object_get(arguments, "bound"), "cap_khz",
                         json_object_get(arguments, "cap_khz"), "applied_khz",
                         json_object_get(arguments, "applied_khz"), "reason",
                         json_object_get(arguments, "reason")),
  };
  region_count(json_array_get(timeline->regions, (size_t)region), arguments, span.seconds);
  timeline_add(timeline, timeline->executions, span);
  return true;
}

static bool cap_add(struct timeline *timeline, json_t *event, struct pollyufc_error *error) {
  json_auto_t *cap = pollyufc_schema_pick(event, cap_fields, error);
  if (cap)
    timeline_add(timeline, timeline->caps,
                 (struct span){pollyufc_figure_at(cap, "ts") * SECONDS_PER_TICK, 0,
                               json_incref(json_object_get(cap, "args"))});
  return cap;
}

static bool event_add(struct timeline *timeline, json_t *event, struct pollyufc_error *error) {
  if (pollyufc_event_is(event, "X", NULL) && g_str_equal(pollyufc_text_at(event, "cat"), "region"))
    return execution_add(timeline, event, error);
  if (pollyufc_event_is(event, "C", "cap_khz"))
    return cap_add(timeline, event, error);
  timeline->is_incomplete |=
      pollyufc_event_is(event, "M", "pollyufc") &&
      json_is_false(json_object_get(json_object_get(event, "args"), "complete"));
  return true;
}

static int span_compare_start(const void *first, const void *second) {
  const struct span *a = first, *b = second;
  return (a->start_seconds > b->start_seconds) - (a->start_seconds < b->start_seconds);
}

static int span_compare_longer(const void *first, const void *second) {
  const struct span *a = first, *b = second;
  return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

/* A cap holds until the next, and the last one for ever. */
static void caps_measure(GArray *caps) {
  g_array_sort(caps, span_compare_start);
  struct span *spans = (struct span *)caps->data;
  for (unsigned i = 0; i < caps->len; i++)
    spans[i].seconds =
        i + 1 < caps->len ? spans[i + 1].start_seconds - spans[i].start_seconds : INFINITY;
}

/* The longest of `spans`, in order of time. It drops the others. */
static json_t *spans_draw(GArray *spans, double origin_seconds) {
  if (spans->len > MOST_DRAWN) {
    g_array_sort(spans, span_compare_longer);
    g_array_set_size(spans, MOST_DRAWN);
  }
  g_array_sort(spans, span_compare_start);
  json_t *list = json_array();
  for (unsigned i = 0; i < spans->len; i++) {
    const struct span *span = &g_array_index(spans, struct span, i);
    pollyufc_figure_set(span->drawn, "start", span->start_seconds - origin_seconds);
    pollyufc_figure_set(span->drawn, "seconds", span->seconds);
    json_array_append(list, span->drawn);
  }
  return list;
}

static void span_clear(void *span) { json_decref(((struct span *)span)->drawn); }

static GArray *spans_new(void) {
  GArray *spans = g_array_new(FALSE, FALSE, sizeof(struct span));
  g_array_set_clear_func(spans, span_clear);
  return spans;
}

static void timeline_store(const struct timeline *timeline, json_t *trace) {
  caps_measure(timeline->caps);
  pollyufc_figure_set(trace, "seconds", timeline->last_seconds - timeline->first_seconds);
  pollyufc_figure_set(trace, "span_count", timeline->executions->len);
  pollyufc_figure_set(trace, "cap_count", timeline->caps->len);
  json_object_set(trace, "regions", timeline->regions);
  json_object_set_new(trace, "spans", spans_draw(timeline->executions, timeline->first_seconds));
  json_object_set_new(trace, "caps", spans_draw(timeline->caps, timeline->first_seconds));
}

bool pollyufc_document_add_trace(struct pollyufc_document *document, const char *path,
                                 json_t *events, struct pollyufc_error *error) {
  json_auto_t *trace =
      pollyufc_schema_pick((json_t *)pollyufc_traces_header(events), header_fields, error);
  if (!trace)
    return false;
  json_auto_t *regions = json_array();
  json_auto_t *index = json_object();
  g_autoptr(GArray) executions = spans_new();
  g_autoptr(GArray) caps = spans_new();
  struct timeline timeline = {regions, index, executions, caps, INFINITY, -INFINITY, false};
  for (size_t i = 0; i < json_array_size(events); i++)
    if (!event_add(&timeline, json_array_get(events, i), error))
      return pollyufc_fail_in(error, "event %zu", i + 1);
  timeline_store(&timeline, trace);
  json_object_set_new(trace, "path", pollyufc_json_text(path));
  json_array_append(document->traces, trace);
  if (timeline.is_incomplete)
    pollyufc_complain("%s: a process did not finish its trace; its last executions may be missing",
                      path);
  return true;
}
