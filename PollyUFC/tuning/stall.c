/* Foresees the SCoPs over which Polly takes many seconds. Its time cannot be bounded from outside:
 * the scheduler's operations grow with the size of its numbers, and the pattern matcher changes the
 * SCoP for good before the AST generator stalls. */
#include "tuning/tuning.h"

#include "tuning/rows.h"
#include "tuning/step.h"

/* A bit for each iterator that the access's subscripts are made of. */
static unsigned find_iterators(const struct pollyufc_statement *source,
                               const struct pollyufc_access *access) {
  isl_map *subscripts =
      isl_map_from_basic_map(isl_map_affine_hull(isl_map_copy(access->subscripts)));
  unsigned iterators = 0;
  for (int d = 0; d < isl_set_dim(source->domain, isl_dim_set) && d < 32; d++)
    iterators |= (unsigned)(isl_map_involves_dims(subscripts, isl_dim_in, d, 1) == isl_bool_true)
                 << d;
  isl_map_free(subscripts);
  return iterators;
}

/* Whether a statement has the matrices [i][j], [i][k] and [k][j], in any order of subscripts, and
 * writes only the first. */
static bool is_matrix_product(const struct pollyufc_tuning_input *input,
                              const struct pollyufc_statement *source) {
  unsigned pairs[3], count = 0, written = 0;
  for (unsigned o = source->access_count; o-- > 0;) {
    const struct pollyufc_access *access = &source->accesses[o];
    if (pollyufc_access_is_scalar(access) || input->nest->arrays[access->array].rank != 2)
      continue;
    unsigned iterators = find_iterators(source, access);
    if (count > 0 && iterators == pairs[0] && access->array == written)
      continue;
    if (count == 3 || __builtin_popcount(iterators) != 2 || access->is_write != (count == 0) ||
        (count > 0 && access->array == written))
      return false;
    written = count == 0 ? access->array : written;
    pairs[count++] = iterators;
  }
  return count == 3 && (pairs[0] ^ pairs[1]) == pairs[2];
}

static const char *find_stall(const struct pollyufc_tuning_input *input, bool matches_patterns) {
  isl_set *crossing = pollyufc_row_crossing_sizes(input->dependences);
  isl_bool stays_in_rows = isl_set_is_empty(crossing);
  isl_set_free(crossing);
  if (stays_in_rows != isl_bool_true)
    return "Polly's scheduler would stall on its flat subscripts";
  for (unsigned b = 0; matches_patterns && b < input->nest->statement_count; b++) {
    isl_set *domain = input->nest->statements[b].domain;
    if (isl_set_involves_dims(domain, isl_dim_param, 0, isl_set_dim(domain, isl_dim_param)) &&
        is_matrix_product(input, &input->nest->statements[b]))
      return "Polly's matrix product would stall on its run-time sizes";
  }
  return NULL;
}

const char *pollyufc_predict_stall(const struct pollyufc_tuning_input *input,
                                   bool matches_patterns) {
  struct pollyufc_quota step = pollyufc_step_begin(isl_schedule_get_ctx(input->nest->schedule), 0);
  const char *reason = find_stall(input, matches_patterns);
  return pollyufc_step_end(step) ? reason : "its dependences are too complex for Polly's scheduler";
}
