/* Reads a trace: its answer, and as much of the timeline as a page can draw. */
#include "tool/page/document.h"

#include "tool/formats/answer.h"
#include "tool/formats/trace.h"
#include "tool/page/excerpt.h"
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
    {.key = "uncore_min_khz"},
    {.key = "uncore_max_khz"},
    {.key = "threads"},
    {.key = "peak_flops_per_second"},
    {.key = "roof_bytes_per_second"},
    {0},
};

static const struct pollyufc_field missing_fields[] = {{.key = "name", .type = POLLYUFC_TEXT},
                                                       {.key = "reason", .type = POLLYUFC_TEXT},
                                                       {.key = "pid"},
                                                       {0}};

static const struct pollyufc_field run_fields[] = {
    {.key = "command", .type = POLLYUFC_TEXTS},
    {.key = "status"},
    {.key = "reason", .type = POLLYUFC_TEXT},
    {.key = "next_step", .type = POLLYUFC_TEXT},
    {.key = "simulated", .type = POLLYUFC_FLAG},
    {.key = "missing", .type = POLLYUFC_OBJECTS, .members = missing_fields},
    {0},
};

static const struct pollyufc_field change_fields[] = {
    {.key = "time_percent"},
    {.key = "time_source", .type = POLLYUFC_TEXT},
    {.key = "energy_percent"},
    {.key = "energy_source", .type = POLLYUFC_TEXT},
    {0},
};

static const struct pollyufc_field kernel_fields[] = {
    {.key = "seconds"},
    {.key = "share"},
    {.key = "page_faults"},
    {.key = "page_fault_seconds"},
    {.key = "off_cpu_seconds"},
    {.key = "advice", .type = POLLYUFC_TEXT},
    {0},
};

static const struct pollyufc_field mark_fields[] = {
    {.key = "function", .type = POLLYUFC_TEXT, .required = true},
    {.key = "file", .type = POLLYUFC_TEXT},
    {.key = "line"},
    {.key = "reason", .type = POLLYUFC_TEXT},
    {.key = "advice", .type = POLLYUFC_TEXT},
    {.key = "turned_off", .type = POLLYUFC_FLAG},
    {.key = "count"},
    {.key = "seconds"},
    {.key = "share"},
    {0},
};

static const struct pollyufc_field point_fields[] = {{.key = "khz"},
                                                     {.key = "seconds"},
                                                     {.key = "rounds"},
                                                     {.key = "slowdown_percent"},
                                                     {.key = "margin_percent"},
                                                     {0}};

static const struct pollyufc_field curve_fields[] = {
    {.key = "confidence", .type = POLLYUFC_TEXT},
    {.key = "points", .type = POLLYUFC_OBJECTS, .members = point_fields},
    {0},
};

static const struct pollyufc_field region_fields[] = {
    {.key = "function", .type = POLLYUFC_TEXT, .required = true},
    {.key = "file", .type = POLLYUFC_TEXT},
    {.key = "line"},
    {.key = "phase"},
    {.key = "source", .type = POLLYUFC_TEXT},
    {.key = "bound", .type = POLLYUFC_TEXT},
    {.key = "sizes", .type = POLLYUFC_FIGURES},
    {.key = "count"},
    {.key = "seconds"},
    {.key = "share"},
    {.key = "predicted_seconds"},
    {.key = "flops"},
    {.key = "dram_bytes"},
    {.key = "cap_khz"},
    {.key = "applied_khz"},
    {.key = "reason", .type = POLLYUFC_TEXT},
    {.key = "seconds_by_cap_khz", .type = POLLYUFC_FIGURES},
    {.key = "seconds_by_applied_khz", .type = POLLYUFC_FIGURES},
    {.key = "curve", .type = POLLYUFC_OBJECT, .members = curve_fields},
    {0},
};

static const struct pollyufc_field answer_fields[] = {
    {.key = "wall_seconds"},
    {.key = "shares", .type = POLLYUFC_FIGURES},
    {.key = "cap_source", .type = POLLYUFC_TEXT},
    {.key = "change", .type = POLLYUFC_OBJECT, .members = change_fields},
    {.key = "verdict", .type = POLLYUFC_TEXT},
    {.key = "kernel", .type = POLLYUFC_OBJECT, .members = kernel_fields},
    {.key = "left_out", .type = POLLYUFC_OBJECTS, .members = mark_fields},
    {.key = "regions", .type = POLLYUFC_OBJECTS, .members = region_fields},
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
  json_t *region_index; /* From a region's key to its index in the answer. */
  GArray *executions;
  GArray *caps;
  bool is_incomplete;
};

static json_t *regions_index(const json_t *regions) {
  json_t *index = json_object();
  for (size_t i = 0; i < json_array_size(regions); i++) {
    g_autofree char *key = pollyufc_event_key(json_array_get(regions, i));
    json_object_set_new(index, key, json_integer((json_int_t)i));
  }
  return index;
}

static bool execution_add(struct timeline *timeline, json_t *event, struct pollyufc_error *error) {
  static const char *const drawn_keys[] = {"bound",  "cap_khz", "applied_khz",
                                           "reason", "count",   "predicted_seconds"};
  g_autofree char *key = pollyufc_event_key(event);
  json_auto_t *execution = pollyufc_schema_pick(event, execution_fields, error);
  if (!execution)
    return false;
  struct span span = {
      .start_seconds = pollyufc_figure_at(execution, "ts") * SECONDS_PER_TICK,
      .seconds = pollyufc_figure_at(execution, "dur") * SECONDS_PER_TICK,
      .drawn = json_pack("{sO}", "region", json_object_get(timeline->region_index, key)),
  };
  for (size_t i = 0; i < G_N_ELEMENTS(drawn_keys); i++)
    json_object_set(span.drawn, drawn_keys[i], pollyufc_event_member(execution, drawn_keys[i]));
  g_array_append_val(timeline->executions, span);
  return true;
}

static bool cap_add(struct timeline *timeline, json_t *event, struct pollyufc_error *error) {
  json_auto_t *cap = pollyufc_schema_pick(event, cap_fields, error);
  if (!cap)
    return false;
  struct span span = {pollyufc_figure_at(cap, "ts") * SECONDS_PER_TICK, 0,
                      json_incref(json_object_get(cap, "args"))};
  g_array_append_val(timeline->caps, span);
  return true;
}

/* The answer has what the instants say. */
static bool event_add(struct timeline *timeline, json_t *event, struct pollyufc_error *error) {
  if (pollyufc_event_is(event, "X", NULL) && g_str_equal(pollyufc_text_at(event, "cat"), "region"))
    return execution_add(timeline, event, error);
  if (pollyufc_event_is(event, "C", "cap_khz"))
    return cap_add(timeline, event, error);
  if (pollyufc_event_is(event, "i", "mark") || pollyufc_event_is(event, "i", "curve"))
    json_object_del(event, "args");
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

static void timeline_store(const struct timeline *timeline, struct pollyufc_extent extent,
                           json_t *trace) {
  double origin_seconds = extent.start_us * SECONDS_PER_TICK;
  caps_measure(timeline->caps);
  pollyufc_figure_set(trace, "seconds", extent.end_us * SECONDS_PER_TICK - origin_seconds);
  pollyufc_figure_set(trace, "span_count", timeline->executions->len);
  pollyufc_figure_set(trace, "cap_count", timeline->caps->len);
  json_object_set_new(trace, "spans", spans_draw(timeline->executions, origin_seconds));
  json_object_set_new(trace, "caps", spans_draw(timeline->caps, origin_seconds));
}

/* Passes over an object that is not there. */
static bool trace_take(json_t *trace, const json_t *object, const struct pollyufc_field *fields,
                       struct pollyufc_error *error) {
  json_t *picked = object ? pollyufc_schema_pick((json_t *)object, fields, error) : json_object();
  return picked && json_object_update_new(trace, picked) == 0;
}

static void regions_quote(json_t *regions, const char *source_dir) {
  g_autoptr(GHashTable) sources = pollyufc_excerpt_cache_new();
  for (size_t i = 0; source_dir && i < json_array_size(regions); i++) {
    json_t *region = json_array_get(regions, i);
    g_autofree char *excerpt = pollyufc_excerpt(
        sources, source_dir, pollyufc_text_at(region, "file"), pollyufc_figure_at(region, "line"));
    if (excerpt)
      json_object_set_new(region, "excerpt", pollyufc_json_text(excerpt));
  }
}

/* The picks take the events apart, so all that reads them whole comes first. */
bool pollyufc_document_add_trace(struct pollyufc_document *document, const char *path,
                                 json_t *events, struct pollyufc_error *error) {
  json_auto_t *answer = pollyufc_answer_make(events);
  struct pollyufc_extent extent = pollyufc_traces_extent(events);
  json_auto_t *index = regions_index(json_object_get(answer, "regions"));
  g_autoptr(GArray) executions = spans_new();
  g_autoptr(GArray) caps = spans_new();
  struct timeline timeline = {index, executions, caps, false};
  for (size_t i = 0; i < json_array_size(events); i++)
    if (!event_add(&timeline, json_array_get(events, i), error))
      return pollyufc_fail_in(error, "event %zu", i + 1);
  json_auto_t *trace = json_pack("{so}", "path", pollyufc_json_text(path));
  if (!trace_take(trace, pollyufc_traces_header(events), header_fields, error) ||
      !trace_take(trace, pollyufc_traces_run(events), run_fields, error) ||
      !trace_take(trace, answer, answer_fields, error))
    return false;
  timeline_store(&timeline, extent, trace);
  regions_quote(json_object_get(trace, "regions"), document->source_dir);
  json_array_append(document->traces, trace);
  if (timeline.is_incomplete)
    pollyufc_complain("%s: a process did not finish its trace; its last executions may be missing",
                      path);
  return true;
}
