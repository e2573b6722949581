/* Reads the results of `pollyufc bench`. They hold every statistic already. */
#include "tool/page/document.h"

#include "tool/page/schema.h"
#include "tool/support/cli.h"

static const struct pollyufc_field speedup_fields[] = {
    {.key = "value"}, {.key = "low"}, {.key = "high"}, {0}};

static const struct pollyufc_field variant_fields[] = {
    {.key = "name", .type = POLLYUFC_TEXT, .required = true},
    {.key = "skipped", .type = POLLYUFC_TEXT},
    {.key = "speedup", .type = POLLYUFC_OBJECT, .members = speedup_fields},
    {.key = "kernels"},
    {.key = "compile_ratio"},
    {0},
};

static const struct pollyufc_field seconds_fields[] = {
    {.key = "mean"}, {.key = "median"}, {.key = "standard_error"},
    {.key = "min"},  {.key = "max"},    {0},
};

static const struct pollyufc_field count_fields[] = {
    {.key = "instructions"}, {.key = "cache_misses"}, {0}};

static const struct pollyufc_field topdown_fields[] = {
    {.key = "retiring"},
    {.key = "bad_speculation"},
    {.key = "frontend_bound"},
    {.key = "backend_bound"},
    {0},
};

static const struct pollyufc_field split_fields[] = {
    {.key = "cause", .type = POLLYUFC_TEXT},
    {.key = "hidden_from_topdown", .type = POLLYUFC_FLAG},
    {.key = "instructions"},
    {.key = "cpi"},
    {.key = "interaction"},
    {.key = "clock"},
    {0},
};

static const struct pollyufc_field result_fields[] = {
    {.key = "kernel", .type = POLLYUFC_TEXT, .required = true},
    {.key = "variant", .type = POLLYUFC_TEXT, .required = true},
    {.key = "status", .type = POLLYUFC_TEXT, .required = true},
    {.key = "message", .type = POLLYUFC_TEXT},
    {.key = "seconds", .type = POLLYUFC_OBJECT, .members = seconds_fields},
    {.key = "speedup", .type = POLLYUFC_OBJECT, .members = speedup_fields},
    {.key = "counts", .type = POLLYUFC_OBJECT, .members = count_fields},
    {.key = "topdown", .type = POLLYUFC_OBJECT, .members = topdown_fields},
    {.key = "split", .type = POLLYUFC_OBJECT, .members = split_fields},
    {.key = "compile_seconds"},
    {.key = "joules"},
    {0},
};

static const struct pollyufc_field benchmark_fields[] = {
    {.key = "baseline", .type = POLLYUFC_TEXT, .required = true},
    {.key = "variants", .type = POLLYUFC_OBJECTS, .required = true, .members = variant_fields},
    {.key = "results", .type = POLLYUFC_OBJECTS, .required = true, .members = result_fields},
    {.key = "complete", .type = POLLYUFC_FLAG},
    {.key = "size", .type = POLLYUFC_TEXT},
    {.key = "clock", .type = POLLYUFC_TEXT},
    {.key = "flags", .type = POLLYUFC_TEXT},
    {.key = "cpu", .type = POLLYUFC_TEXT},
    {.key = "counts_source", .type = POLLYUFC_TEXT},
    {.key = "samples"},
    {0},
};

bool pollyufc_document_add_benchmark(struct pollyufc_document *document, const char *path,
                                     json_t *results, struct pollyufc_error *error) {
  json_t *benchmark = pollyufc_schema_pick(results, benchmark_fields, error);
  if (!benchmark)
    return false;
  json_object_set_new(benchmark, "path", pollyufc_json_text(path));
  json_array_append_new(document->benchmarks, benchmark);
  return true;
}
