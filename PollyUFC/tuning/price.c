#include "tuning/price.h"

#include "analysis/analysis.h"
#include "model/roofline/roofline.h"
#include "model/traffic/traffic.h"
#include "tuning/sizes.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_PRICED = MAX_STATEMENTS + POLLYUFC_TUNING_MAX_PACKS, MAX_ACCESSES = 1024 };

/* A nest for the analysis, and all that it points to. Strides are those at the assumed sizes. */
struct view {
  const struct pollyufc_scop *scop;
  struct pollyufc_nest nest;
  isl_id *sizes[POLLYUFC_MAX_SIZES];
  int64_t values[POLLYUFC_MAX_SIZES];
  struct pollyufc_array arrays[POLLYUFC_MAX_ARRAYS];
  unsigned array_keys[POLLYUFC_MAX_ARRAYS]; /* A storage's number, or a pack's after those. */
  struct pollyufc_statement statements[MAX_PRICED];
  double cycles[MAX_PRICED];
  struct pollyufc_access accesses[MAX_ACCESSES];
  unsigned access_count;
  bool overflows;
};

static void add_sizes(struct view *view) {
  isl_set *sizes = view->scop->sizes;
  int count = isl_set_dim(sizes, isl_dim_param);
  view->overflows |= count > POLLYUFC_MAX_SIZES;
  for (int p = 0; p < count && !view->overflows; p++) {
    double value = pollyufc_val_to_double(isl_set_plain_get_val_if_fixed(sizes, isl_dim_param, p));
    view->values[p] = fabs(value) < 0x1p62 ? (int64_t)value : 0;
    view->sizes[view->nest.size_count++] = isl_set_get_dim_id(sizes, isl_dim_param, p);
  }
}

static struct pollyufc_array describe_storage(const struct pollyufc_scop *scop, unsigned storage) {
  struct pollyufc_array array = {.name = "", .rank = scop->problem->storages[storage].rank};
  for (unsigned d = 0; d < array.rank; d++)
    array.strides[d].bytes = fmin(pollyufc_scop_stride_bytes(scop, storage, d), 0x1p48);
  return array;
}

static struct pollyufc_array describe_buffer(const struct pollyufc_pack *pack, int64_t bytes) {
  struct pollyufc_array array = {.name = "", .rank = pack->rank};
  for (unsigned d = pack->rank; d-- > 0; bytes *= pack->lengths[d])
    array.strides[d].bytes = bytes;
  return array;
}

/* Adds an access to the last statement. */
static void add_access(struct view *view, unsigned key, struct pollyufc_array array,
                       struct pollyufc_access access) {
  while (access.array < view->nest.array_count && view->array_keys[access.array] != key)
    access.array++;
  view->overflows |= access.array == POLLYUFC_MAX_ARRAYS || view->access_count == MAX_ACCESSES;
  if (view->overflows)
    return;
  view->arrays[access.array] = array;
  view->array_keys[access.array] = key;
  view->nest.array_count += access.array == view->nest.array_count;
  view->accesses[view->access_count++] = access;
  view->statements[view->nest.statement_count - 1].access_count++;
}

static void add_statement(struct view *view, __isl_keep isl_set *domain, unsigned flops,
                          double cycles) {
  view->cycles[view->nest.statement_count] = cycles;
  view->statements[view->nest.statement_count++] =
      (struct pollyufc_statement){.id = isl_set_get_tuple_id(domain),
                                  .flops = flops,
                                  .accesses = &view->accesses[view->access_count]};
}

static void add_body(struct view *view, const struct pollyufc_body *body,
                     const struct pollyufc_packs *packs, double cycles) {
  const struct pollyufc_problem *problem = view->scop->problem;
  const struct pollyufc_operations *operations = &body->operations;
  add_statement(view, body->domain,
                operations->floating + 2 * operations->fused + operations->divides, cycles);
  for (unsigned o = 0; o < body->operand_count; o++) {
    const struct pollyufc_operand *operand = &body->operands[o];
    const struct pollyufc_storage *storage = &problem->storages[operand->storage];
    struct pollyufc_access access = {0, storage->element_bytes, operand->is_write,
                                     operand->elements};
    unsigned p = 0;
    while (p < packs->count &&
           !(&problem->bodies[packs->packs[p].body] == body && packs->packs[p].operand == o))
      p++;
    if (p < packs->count) {
      access.subscripts = packs->packs[p].elements;
      add_access(view, problem->storage_count + p, describe_buffer(&packs->packs[p], access.bytes),
                 access);
    } else if (storage->rank > 0) {
      add_access(view, operand->storage, describe_storage(view->scop, operand->storage), access);
    }
  }
}

/* The cycles of a copy are already among those of the statement that it serves. */
static void add_copy(struct view *view, const struct pollyufc_packs *packs, unsigned p) {
  const struct pollyufc_problem *problem = view->scop->problem;
  const struct pollyufc_pack *pack = &packs->packs[p];
  unsigned storage = problem->bodies[pack->body].operands[pack->operand].storage;
  unsigned bytes = problem->storages[storage].element_bytes;
  add_statement(view, pack->copies, 0, 0.5);
  add_access(view, storage, describe_storage(view->scop, storage),
             (struct pollyufc_access){0, bytes, false, pack->source});
  add_access(view, problem->storage_count + p, describe_buffer(pack, bytes),
             (struct pollyufc_access){0, bytes, true, pack->target});
}

static double predict(const struct view *view, const struct pollyufc_summary *summary) {
  const struct pollyufc_problem *problem = view->scop->problem;
  struct pollyufc_execution execution = {.sizes = view->values, .threads = problem->target.threads};
  struct pollyufc_work works[MAX_PRICED] = {0};
  struct pollyufc_hierarchy caches = pollyufc_machine_usable_caches(problem->machine);
  if (!summary || pollyufc_summary_is_coarse(summary) ||
      !pollyufc_traffic_estimate(summary, &execution, &caches, works))
    return INFINITY;
  for (unsigned s = 0; s < view->nest.statement_count; s++)
    works[s].core_cycles = works[s].instances * view->cycles[s];
  return pollyufc_predict(problem->machine, works, view->nest.statement_count,
                          problem->machine->uncore_max_khz)
      .seconds;
}

static double price_view(const struct view *view) {
  struct pollyufc_error error;
  size_t byte_count = 0;
  uint8_t *bytes =
      pollyufc_nest_summarize(&view->nest, pollyufc_analysis_default_quota(), &byte_count, &error);
  struct pollyufc_summary *summary =
      bytes ? pollyufc_summary_read(bytes, byte_count, &error) : NULL;
  double seconds = predict(view, summary);
  pollyufc_summary_free(summary);
  free(bytes);
  return seconds;
}

double pollyufc_price_seconds(const struct pollyufc_scop *scop, pollyufc_stmt_set nest,
                              __isl_keep isl_schedule *schedule, const struct pollyufc_packs *packs,
                              const double cycles[MAX_STATEMENTS]) {
  struct view *view = schedule ? calloc(1, sizeof *view) : NULL;
  if (!view)
    return INFINITY;
  view->scop = scop;
  view->nest = (struct pollyufc_nest){.schedule = schedule,
                                      .sizes = view->sizes,
                                      .arrays = view->arrays,
                                      .statements = view->statements,
                                      .phase_count = 1};
  add_sizes(view);
  for (; nest; nest = pollyufc_stmts_rest(nest))
    add_body(view, scop->stmts[pollyufc_stmts_first(nest)].body, packs,
             cycles[pollyufc_stmts_first(nest)]);
  for (unsigned p = 0; p < packs->count; p++)
    add_copy(view, packs, p);
  double seconds = view->overflows ? INFINITY : price_view(view);
  for (unsigned p = 0; p < view->nest.size_count; p++)
    isl_id_free(view->sizes[p]);
  for (unsigned s = 0; s < view->nest.statement_count; s++)
    isl_id_free(view->statements[s].id);
  free(view);
  return seconds;
}

double pollyufc_price_core_seconds(const struct pollyufc_scop *scop, pollyufc_stmt_set nest,
                                   const double cycles[MAX_STATEMENTS]) {
  const struct pollyufc_machine *machine = scop->problem->machine;
  struct pollyufc_work work = {.threads = 1};
  for (; nest; nest = pollyufc_stmts_rest(nest)) {
    unsigned s = pollyufc_stmts_first(nest);
    work.instances += scop->stmts[s].instances;
    work.core_cycles += scop->stmts[s].instances * cycles[s];
  }
  return pollyufc_predict(machine, &work, 1, machine->uncore_max_khz).seconds;
}
