/* Reuse pairs as exact isl relations, for the printer. The model samples the same pairs. */
#include "analysis/analysis.h"

#include "analysis/quota.h"

#include <isl/aff.h>
#include <isl/flow.h>
#include <isl/space.h>
#include <isl/union_map.h>
#include <isl/union_set.h>
#include <isl/val.h>
#include <stdlib.h>

static bool has_constant_strides(const struct pollyufc_array *array) {
  for (unsigned i = 0; i < array->rank; i++)
    if (array->strides[i].factor_count > 0)
      return false;
  return true;
}

/* From subscripts to a line. A subscript with a run-time stride stays a coordinate of its own, as
 * if its rows began on lines: { [i, j] -> [i, floor(j / 8)] }. */
static __isl_give isl_map *line_of_element(isl_ctx *ctx, const struct pollyufc_array *array,
                                           unsigned line_bytes) {
  isl_space *elements = isl_space_set_alloc(ctx, 0, array->rank);
  isl_local_space *space = isl_local_space_from_space(isl_space_copy(elements));
  isl_map *rows = isl_map_from_domain(isl_set_universe(elements));
  isl_aff *offset = isl_aff_zero_on_domain(isl_local_space_copy(space));
  for (unsigned i = 0; i < array->rank; i++) {
    isl_aff *subscript = isl_aff_var_on_domain(isl_local_space_copy(space), isl_dim_set, i);
    if (array->strides[i].factor_count > 0) {
      rows = isl_map_flat_range_product(rows, isl_map_from_aff(subscript));
      continue;
    }
    isl_val *bytes = isl_val_int_from_si(ctx, array->strides[i].bytes);
    offset = isl_aff_add(offset, isl_aff_scale_val(subscript, bytes));
  }
  isl_local_space_free(space);
  isl_aff *line = isl_aff_floor(isl_aff_scale_down_ui(offset, line_bytes));
  return isl_map_flat_range_product(rows, isl_map_from_aff(line));
}

/* From statement instances to the lines of one array that they touch: { S[i] -> [floor(i / 8)] }.
 */
static __isl_give isl_union_map *lines_touched(const struct pollyufc_nest *nest, unsigned array,
                                               unsigned line_bytes) {
  isl_ctx *ctx = isl_schedule_get_ctx(nest->schedule);
  isl_union_map *elements = isl_union_map_empty_ctx(ctx);
  for (unsigned i = 0; i < nest->statement_count; i++)
    for (unsigned k = 0; k < nest->statements[i].access_count; k++) {
      const struct pollyufc_access *access = &nest->statements[i].accesses[k];
      if (access->array != array)
        continue;
      isl_map *subscripts = isl_map_flatten_range(isl_map_copy(access->subscripts));
      elements = isl_union_map_add_map(elements, isl_map_reset_tuple_id(subscripts, isl_dim_out));
    }
  elements = isl_union_map_intersect_domain(elements, isl_schedule_get_domain(nest->schedule));
  isl_map *line = line_of_element(ctx, &nest->arrays[array], line_bytes);
  return isl_union_map_coalesce(isl_union_map_apply_range(elements, isl_union_map_from_map(line)));
}

/* From each instance to the next that touches the same line: { S[i] -> S[i + 1] : i mod 8 < 7 }. */
static __isl_give isl_union_map *reuse_pairs(__isl_keep isl_schedule *schedule,
                                             __isl_take isl_union_map *lines) {
  isl_union_access_info *accesses = isl_union_access_info_from_sink(isl_union_map_copy(lines));
  accesses = isl_union_access_info_set_must_source(accesses, lines);
  accesses = isl_union_access_info_set_schedule(accesses, isl_schedule_copy(schedule));
  isl_union_flow *flow = isl_union_access_info_compute_flow(accesses);
  isl_union_map *pairs = isl_union_flow_get_must_dependence(flow);
  isl_union_flow_free(flow);
  return isl_union_map_coalesce(pairs);
}

static void describe_array(FILE *out, const struct pollyufc_nest *nest, unsigned index,
                           unsigned line_bytes, unsigned long quota) {
  isl_ctx *ctx = isl_schedule_get_ctx(nest->schedule);
  const struct pollyufc_array *array = &nest->arrays[index];
  pollyufc_quota_renew(ctx, quota);
  isl_union_map *pairs = reuse_pairs(nest->schedule, lines_touched(nest, index, line_bytes));
  char *text = isl_union_map_to_str(pairs);
  const char *excuse = isl_ctx_last_error(ctx) == isl_error_quota
                           ? "not derived within the quota"
                           : "not derived: isl cannot order this schedule's instances";
  fprintf(out, "%s%s: %s\n", array->name ? array->name : "array",
          has_constant_strides(array) ? "" : " (rows aligned to lines)", text ? text : excuse);
  free(text);
  isl_union_map_free(pairs);
}

char *pollyufc_nest_describe_reuse(const struct pollyufc_nest *nest, unsigned line_bytes,
                                   unsigned long quota) {
  char *text = NULL;
  size_t length = 0;
  FILE *out = nest->schedule ? open_memstream(&text, &length) : NULL;
  if (!out)
    return NULL;
  struct pollyufc_quota saved = pollyufc_quota_begin(isl_schedule_get_ctx(nest->schedule), quota);
  for (unsigned i = 0; i < nest->array_count; i++)
    describe_array(out, nest, i, line_bytes, quota);
  pollyufc_quota_end(saved);
  fclose(out);
  return text;
}
