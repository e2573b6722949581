#include "tuning/price.h"

#include "analysis/analysis.h"
#include "model/roofline/plan.h"
#include "tuning/inner_loop.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  MAX_PACKS = POLLYUFC_TUNING_MAX_PACKS,
  MAX_PRICED = MAX_STATEMENTS + MAX_PACKS,
  MAX_READER_ACCESSES = 32,
};

static const struct pollyufc_prediction UNKNOWN = {.seconds = INFINITY};

/* The nest under a candidate's schedule, with the buffers and copies of its packs. */
struct packed_nest {
  struct pollyufc_nest nest;
  struct pollyufc_array arrays[POLLYUFC_MAX_ARRAYS + MAX_PACKS];
  struct pollyufc_statement statements[MAX_PRICED];
  struct pollyufc_access reads[MAX_PACKS][MAX_READER_ACCESSES];
  struct pollyufc_access copies[MAX_PACKS][2];
};

/* Fails if the statement that reads the buffer has too many accesses. */
static bool add_pack(struct packed_nest *packed, const struct pollyufc_pack *pack, unsigned p) {
  struct pollyufc_statement *reader = &packed->statements[pack->statement];
  if (reader->access_count > MAX_READER_ACCESSES)
    return false;
  reader->accesses =
      memmove(packed->reads[p], reader->accesses, reader->access_count * sizeof *reader->accesses);
  struct pollyufc_access *read = &packed->reads[p][pack->access], *copy = packed->copies[p];
  POLLYUFC_ASSERT(!read->is_write && !pollyufc_access_is_scalar(read));
  unsigned buffer = packed->nest.array_count++;
  packed->arrays[buffer] = (struct pollyufc_array){.name = "", .rank = pack->rank};
  for (int64_t d = pack->rank, bytes = read->bytes; d-- > 0; bytes *= pack->lengths[d])
    packed->arrays[buffer].strides[d].bytes = bytes;
  copy[0] = copy[1] = *read;
  copy[0].subscripts = pack->source;
  copy[1].subscripts = pack->target;
  copy[1].is_write = true;
  copy[1].array = read->array = buffer;
  read->subscripts = pack->elements;
  packed->statements[packed->nest.statement_count++] = (struct pollyufc_statement){
      .id = isl_set_get_tuple_id(pack->copies), .access_count = 2, .accesses = copy};
  return true;
}

static struct pollyufc_prediction price_nest(const struct pollyufc_scop *scop,
                                             const struct pollyufc_nest *nest,
                                             const double *cycles) {
  struct pollyufc_error error;
  size_t byte_count = 0;
  uint8_t *bytes =
      pollyufc_nest_summarize(nest, pollyufc_analysis_default_quota(), &byte_count, &error);
  struct pollyufc_summary *summary =
      bytes ? pollyufc_summary_read(bytes, byte_count, &error) : NULL;
  struct pollyufc_execution execution = {.sizes = scop->values,
                                         .threads = scop->input->target.threads};
  struct pollyufc_prediction price =
      summary && !pollyufc_summary_is_coarse(summary)
          ? pollyufc_plan_price(summary, cycles, &execution, scop->input->machine)
          : UNKNOWN;
  pollyufc_summary_free(summary);
  free(bytes);
  return price;
}

struct pollyufc_prediction pollyufc_price(const struct pollyufc_scop *scop,
                                          __isl_keep isl_schedule *schedule,
                                          const struct pollyufc_packs *packs,
                                          const double cycles[MAX_STATEMENTS]) {
  const struct pollyufc_nest *source = scop->input->nest;
  struct packed_nest *packed =
      source->array_count <= POLLYUFC_MAX_ARRAYS ? malloc(sizeof *packed) : NULL;
  if (!packed)
    return UNKNOWN;
  struct pollyufc_nest *nest = &packed->nest;
  *nest = *source;
  nest->schedule = schedule;
  nest->arrays = memcpy(packed->arrays, source->arrays, nest->array_count * sizeof *nest->arrays);
  nest->statements = memcpy(packed->statements, source->statements,
                            nest->statement_count * sizeof *nest->statements);
  double nest_cycles[MAX_PRICED];
  for (unsigned s = 0; s < scop->stmt_count; s++)
    nest_cycles[scop->stmts[s].source - source->statements] = cycles[s];
  bool fits = true;
  for (unsigned p = 0; fits && p < packs->count; p++) {
    nest_cycles[nest->statement_count] = pollyufc_copy_cycles(scop);
    fits = add_pack(packed, &packs->packs[p], p);
  }
  struct pollyufc_prediction price = fits ? price_nest(scop, nest, nest_cycles) : UNKNOWN;
  for (unsigned s = source->statement_count; s < nest->statement_count; s++)
    isl_id_free(packed->statements[s].id);
  free(packed);
  return price;
}

struct pollyufc_prediction pollyufc_price_core(const struct pollyufc_scop *scop,
                                               pollyufc_stmt_set nest,
                                               const double cycles[MAX_STATEMENTS]) {
  const struct pollyufc_machine *machine = scop->input->machine;
  struct pollyufc_work work = {.threads = 1};
  for (; nest; nest = pollyufc_stmts_rest(nest)) {
    unsigned s = pollyufc_stmts_first(nest);
    work.instances += scop->stmts[s].instances;
    work.core_cycles += scop->stmts[s].instances * cycles[s];
  }
  return pollyufc_predict(machine, &work, 1, machine->uncore_max_khz);
}
