#include "example.h"

#include <isl/space.h>
#include <stdlib.h>

enum { TEXT_BYTES = 4096 };

static const char size_list[] = "[n, m, ld] -> ";

static isl_schedule *read_schedule(isl_ctx *ctx, const char *text) {
  char expanded[TEXT_BYTES];
  char *end = expanded;
  for (; *text; text++) {
    assert_true(end + sizeof size_list < expanded + sizeof expanded);
    if (*text == '$')
      end += sprintf(end, "%s", size_list);
    else
      *end++ = *text == '\'' ? '"' : *text;
  }
  *end = '\0';
  return isl_schedule_read_from_str(ctx, expanded);
}

static void add_access(struct example *example, const char *text) {
  bool is_write = *text == '=';
  char expanded[TEXT_BYTES];
  snprintf(expanded, sizeof expanded, "%s{ %s }", size_list, text + is_write);
  isl_map *map = isl_map_read_from_str(example->ctx, expanded);
  assert_non_null(map);
  unsigned statement = *isl_map_get_tuple_name(map, isl_dim_in) - 'S';
  unsigned index = *isl_map_get_tuple_name(map, isl_dim_out) - 'A';
  struct pollyufc_array *array = &example->arrays[index];
  array->rank = isl_map_dim(map, isl_dim_out);
  for (unsigned i = 0; i < array->rank; i++)
    array->strides[i] = (struct pollyufc_stride){8, array->rank - 1 - i, {2, 2, 2}, false};
  example->accesses[statement][example->statements[statement].access_count++] =
      (struct pollyufc_access){.array = index, .bytes = 8, .is_write = is_write, .subscripts = map};
}

void example_create(struct example *example, const struct example_text *text) {
  static const char *const sizes[] = {"n", "m", "ld"};
  static const char *const statements[] = {"S", "T", "U"};
  *example =
      (struct example){.ctx = isl_ctx_alloc(),
                       .arrays = {{.name = "A"}, {.name = "B"}, {.name = "C"}, {.name = "D"}}};
  for (unsigned i = 0; i < EXAMPLE_SIZES; i++)
    example->sizes[i] = isl_id_alloc(example->ctx, sizes[i], NULL);
  for (unsigned i = 0; i < EXAMPLE_STATEMENTS; i++)
    example->statements[i] =
        (struct pollyufc_statement){.id = isl_id_alloc(example->ctx, statements[i], NULL),
                                    .flops = 1,
                                    .accesses = example->accesses[i]};
  for (unsigned i = 0; i < EXAMPLE_ACCESSES && text->accesses[i]; i++)
    add_access(example, text->accesses[i]);
  example->nest = (struct pollyufc_nest){.schedule = read_schedule(example->ctx, text->schedule),
                                         .size_count = EXAMPLE_SIZES,
                                         .sizes = example->sizes,
                                         .array_count = EXAMPLE_ARRAYS,
                                         .arrays = example->arrays,
                                         .statement_count = EXAMPLE_STATEMENTS,
                                         .statements = example->statements,
                                         .phase_count = 1};
  assert_non_null(example->nest.schedule);
}

void example_destroy(struct example *example) {
  isl_schedule_free(example->nest.schedule);
  for (unsigned i = 0; i < EXAMPLE_SIZES; i++)
    isl_id_free(example->sizes[i]);
  for (unsigned i = 0; i < EXAMPLE_STATEMENTS; i++) {
    isl_id_free(example->statements[i].id);
    for (unsigned k = 0; k < example->statements[i].access_count; k++)
      isl_map_free(example->accesses[i][k].subscripts);
  }
  isl_ctx_free(example->ctx);
}

struct pollyufc_summary *example_summarize(const struct example *example, unsigned long quota) {
  struct pollyufc_error error;
  size_t byte_count = 0;
  uint8_t *bytes = pollyufc_nest_summarize(&example->nest, quota, &byte_count, &error);
  assert_non_null(bytes);
  struct pollyufc_summary *summary = pollyufc_summary_read(bytes, byte_count, &error);
  assert_non_null(summary);
  free(bytes);
  return summary;
}

struct pollyufc_summary *example_summary(const struct example_text *text) {
  struct example example;
  example_create(&example, text);
  struct pollyufc_summary *summary = example_summarize(&example, pollyufc_analysis_default_quota());
  assert_false(pollyufc_summary_is_coarse(summary));
  example_destroy(&example);
  return summary;
}

struct pollyufc_hierarchy example_caches(const char *text) {
  struct pollyufc_hierarchy hierarchy;
  struct pollyufc_error error;
  assert_true(pollyufc_hierarchy_parse(text, &hierarchy, &error));
  return hierarchy;
}

static void add_traffic(struct pollyufc_level_traffic *sum,
                        const struct pollyufc_level_traffic *part) {
  sum->misses += part->misses;
  sum->compulsory += part->compulsory;
  sum->capacity += part->capacity;
  sum->conflict += part->conflict;
  sum->writebacks += part->writebacks;
  sum->strided_misses += part->strided_misses;
  sum->indirect_misses += part->indirect_misses;
}

struct pollyufc_work example_estimate(const struct pollyufc_summary *summary,
                                      struct pollyufc_execution execution,
                                      struct pollyufc_hierarchy hierarchy) {
  struct pollyufc_work works[EXAMPLE_STATEMENTS];
  assert_true(pollyufc_traffic_estimate(summary, &execution, &hierarchy, works));
  for (unsigned i = 1; i < EXAMPLE_STATEMENTS; i++) {
    works->instances += works[i].instances;
    works->loop_entries += works[i].loop_entries;
    works->flops += works[i].flops;
    works->accesses += works[i].accesses;
    for (unsigned level = 0; level < hierarchy.level_count; level++)
      add_traffic(&works->caches[level], &works[i].caches[level]);
  }
  return works[0];
}
