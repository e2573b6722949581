#include "tuning/micro_kernel.h"

#include "tuning/inner_loop.h"

#include <math.h>

enum {
  MAX_ROWS = 12,
  MIN_WIDE_ROWS = 4, /* With fewer, the widest block reads its panels faster than L2 gives them. */
  MIN_VECTORS = 2,
  MAX_VECTORS = 3,
  MAX_PACKED_FACTORS = 4,
  MIN_TRIPS = 16,
  /* Around the sum's loop: its bounds, and for each sum its address, load, prefetch and store. */
  ENTRY_INSTRUCTIONS = 96,
  SUM_INSTRUCTIONS = 8,
};

/* Three vectors leave registers for 4 or 8 rows, which divide more sizes than 6 or 12 do. Another
 * block has to fit the sizes better by this much. */
static const double BLOCK_GAIN = 0.97;

/* How a product uses its accesses. */
struct operands {
  const struct pollyufc_reference *result;
  uint32_t packed;
  unsigned by_rows;    /* Like A. */
  unsigned by_columns; /* Like B. */
  unsigned shared;     /* One value for a whole block. */
};

/* The statement's only write, if each read of that array is of the same element. */
static const struct pollyufc_reference *find_result(const struct pollyufc_stmt *stmt) {
  const struct pollyufc_access *accesses = stmt->source->accesses;
  const struct pollyufc_reference *result = NULL;
  for (unsigned o = 0; o < stmt->source->access_count; o++) {
    if (stmt->references[o].is_irregular || (accesses[o].is_write && result))
      return NULL;
    result = accesses[o].is_write ? &stmt->references[o] : result;
  }
  for (unsigned o = 0; result && o < stmt->source->access_count; o++)
    if (accesses[o].array == result->access->array &&
        (accesses[o].bytes != result->bytes ||
         isl_map_is_equal(accesses[o].subscripts, result->access->subscripts) != isl_bool_true))
      return NULL;
  return result;
}

static bool sort_operands(const struct pollyufc_stmt *stmt, struct pollyufc_product product,
                          struct operands *operands) {
  for (unsigned o = 0; o < stmt->source->access_count; o++) {
    const struct pollyufc_reference *reference = &stmt->references[o];
    if (reference->is_scalar || reference->access->array == operands->result->access->array)
      continue;
    bool by_rows = reference->steps[product.row] != 0;
    bool by_columns = reference->steps[product.column] != 0;
    if ((by_rows && by_columns) || ((by_rows || by_columns) && reference->steps[product.sum] == 0))
      return false;
    operands->by_rows += by_rows;
    operands->by_columns += by_columns;
    operands->shared += !by_rows && !by_columns;
    operands->packed |= (uint32_t)(by_rows || by_columns) << o;
  }
  return operands->by_rows > 0 && operands->by_columns > 0 &&
         operands->by_rows + operands->by_columns <= MAX_PACKED_FACTORS;
}

/* Whether the other loops can go outside, and only the sum's loop then carries dependences. */
static bool order_loops(struct pollyufc_kernel *kernel, struct pollyufc_product product) {
  const struct pollyufc_band *band = kernel->band;
  struct pollyufc_loops *loops = &kernel->loops;
  for (unsigned member = band->level; member < band->depth; member++)
    if (member != product.row && member != product.column && member != product.sum)
      pollyufc_loops_add(loops, member, 1);
  pollyufc_loops_add(loops, product.row, 1);
  pollyufc_loops_add(loops, product.column, 1);
  kernel->inner = loops->count;
  pollyufc_loops_add(loops, product.sum, 1);
  bool valid = pollyufc_band_permits(band, loops) &&
               !pollyufc_band_carries(band, loops, kernel->inner - 2, band->set) &&
               !pollyufc_band_carries(band, loops, kernel->inner - 1, band->set);
  pollyufc_loops_add(loops, product.row, 1);
  return valid;
}

/* The operations on just one of two factors, as in alpha * A[i][k]. A block does not repeat them
 * for each of its sums. */
static double count_scalings(const struct pollyufc_stmt *stmt, const struct operands *operands) {
  if (__builtin_popcount(operands->packed) != 2)
    return 0;
  const struct pollyufc_access *accesses = stmt->source->accesses;
  double first = pollyufc_operations_total(&accesses[__builtin_ctz(operands->packed)].path);
  double last = pollyufc_operations_total(&accesses[31 - __builtin_clz(operands->packed)].path);
  return fabs(first - last);
}

/* One term for each element of a block, with its share of the work around the loop. */
static double block_cycles(const struct pollyufc_kernel *kernel, const struct operands *operands,
                           unsigned rows, unsigned vectors) {
  const struct pollyufc_scop *scop = kernel->band->scop;
  const struct pollyufc_stmt *stmt = kernel->band->dominant;
  const struct pollyufc_operations *operations = &stmt->source->operations;
  double instructions = operations->simple + operations->floating +
                        operations->fused * (scop->input->target.has_fma ? 1 : 2) -
                        count_scalings(stmt, operands);
  struct pollyufc_core_trip trip = {
      .span = 1,
      .vector_bytes = kernel->lanes * operands->result->bytes,
      .loads = rows * operands->by_rows + vectors * operands->by_columns + operands->shared,
      .arithmetic = rows * vectors * instructions,
      .recurrence = scop->core.limits.figures[POLLYUFC_ARITHMETIC_LATENCY]};
  struct pollyufc_core_cost cost = pollyufc_core_estimate(
      &scop->core, &trip, &trip, ENTRY_INSTRUCTIONS + SUM_INSTRUCTIONS * rows * vectors);
  double terms = fmin(round(stmt->trips[pollyufc_micro_kernel_product(kernel).sum]),
                      POLLYUFC_MICRO_KERNEL_TERMS);
  return pollyufc_core_cost_cycles(&cost, terms, 1) / terms;
}

/* Rows that fill no block run one by one, and a short row of a block costs as much as a full one.
 */
static void estimate(struct pollyufc_kernel *kernel, const struct operands *operands) {
  const struct pollyufc_stmt *stmt = kernel->band->dominant;
  struct pollyufc_product product = pollyufc_micro_kernel_product(kernel);
  double rows = stmt->trips[product.row], columns = stmt->trips[product.column];
  unsigned height = kernel->factors[product.row], width = kernel->vectors * kernel->lanes;
  double left = stmt->is_fixed[product.row] ? fmod(rows, height) : (height - 1) / 2.0;
  double strips = (rows - left) / height * block_cycles(kernel, operands, height, kernel->vectors) +
                  left * block_cycles(kernel, operands, 1, kernel->vectors);
  double cycles = strips * ceil(columns / width) / (rows * columns);
  double copies = operands->by_rows / columns + operands->by_columns / rows;
  kernel->core_cycles[stmt - kernel->band->scop->stmts] = cycles;
  kernel->cycles =
      (cycles + copies * pollyufc_copy_cycles(kernel->band->scop)) * fmax(stmt->instances, 1);
}

/* The sums get the registers that a trip's operands and its intermediate values leave. */
static unsigned count_rows(const struct pollyufc_target *target, const struct operands *operands,
                           unsigned vectors) {
  int others = (int)(vectors * operands->by_columns + operands->by_rows + operands->shared) +
               (target->has_fma && operands->by_rows == 1 ? 0 : 2);
  int rows = ((int)target->registers - others) / (int)vectors;
  return fmax(fmin(rows - rows % 2, MAX_ROWS), 0);
}

static void try_product(const struct pollyufc_band *band, const struct pollyufc_reference *result,
                        struct pollyufc_product product, struct pollyufc_kernel *best) {
  const struct pollyufc_target *target = &band->scop->input->target;
  const struct pollyufc_stmt *stmt = band->dominant;
  struct operands operands = {.result = result};
  struct pollyufc_kernel kernel = {.band = band,
                                   .lanes = target->widest_vector_bytes / result->bytes};
  if (result->steps[product.column] != result->bytes || result->steps[product.sum] != 0 ||
      result->steps[product.row] == 0 || product.row == product.column || kernel.lanes < 2 ||
      fmin(stmt->trips[product.row], stmt->trips[product.sum]) < MIN_TRIPS ||
      !sort_operands(stmt, product, &operands) || !order_loops(&kernel, product))
    return;
  kernel.packed_accesses = operands.packed;
  for (kernel.vectors = MAX_VECTORS; kernel.vectors >= MIN_VECTORS; kernel.vectors--) {
    unsigned rows = count_rows(target, &operands, kernel.vectors);
    if (rows < (kernel.vectors > MIN_VECTORS ? MIN_WIDE_ROWS : 1))
      continue;
    for (unsigned member = 0; member < MAX_DEPTH; member++)
      kernel.factors[member] = member == product.row ? rows : 1;
    kernel.loops.loops[kernel.inner - 2].size = rows;
    kernel.loops.loops[kernel.inner - 1].size = kernel.vectors * kernel.lanes;
    estimate(&kernel, &operands);
    if (kernel.cycles < BLOCK_GAIN * best->cycles)
      *best = kernel;
  }
}

struct pollyufc_kernel pollyufc_micro_kernel_search(const struct pollyufc_band *band) {
  const struct pollyufc_statement *source = band->dominant->source;
  struct pollyufc_kernel best = {.cycles = INFINITY};
  if (pollyufc_stmts_rest(band->set) || band->is_skewed || band->depth < band->level + 3 ||
      source->branches || source->operations.calls || source->operations.divides ||
      source->access_count > 32 || band->scop->input->target.buffer_bytes == 0)
    return best;
  const struct pollyufc_reference *result = find_result(band->dominant);
  for (unsigned row = band->level; result && row < band->depth; row++)
    for (unsigned column = band->level; column < band->depth; column++)
      for (unsigned sum = band->level; sum < band->depth; sum++)
        try_product(band, result, (struct pollyufc_product){row, column, sum}, &best);
  return best;
}
