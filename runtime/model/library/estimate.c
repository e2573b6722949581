/* Each array passes once through each cache. A routine's loops come back to some of them, and take
 * further misses wherever what they touch in between is more than the cache holds. */
#include "model/library/estimate.h"

#include "model/library/formula.h"

#include <math.h>

/* A tuned product packs a panel of B that is DEPTH deep. It then packs one block of A after the
 * other, and streams each past a few columns at a time. These are OpenBLAS's sizes for AVX2. */
enum { DEPTH = 256, KERNEL_COLUMNS = 12, BLOCK_BYTES = 1 << 20 };

enum { FFT_RADIX = 8 };

/* Assumed. A tuned product runs at the peak and loads one element for this many multiplications. */
enum { MULTIPLIES_PER_LOAD = 3 };
static const double UNBLOCKED_FLOPS_PER_CYCLE = 2, FFT_FLOPS_PER_CYCLE = 6;

/* OpenBLAS starts its threads for a product of this many multiplications, and for vectors earlier.
 */
enum { PARALLEL_PRODUCT = 1 << 18, PARALLEL_ELEMENTS = 10000 };

/* One cache level under one call. Amounts are in elements. */
struct level {
  const struct pollyufc_call_counts *counts;
  const int64_t *sizes;
  double line;
  double capacity;        /* Of all the instances that the threads use. */
  double thread_capacity; /* One thread's share. */
  double block;
};

struct transfers {
  double misses;
  double writebacks;
  double strided_misses;
};

/* The share of a cyclic walk that misses. Sets fill unevenly, so it rises around the capacity. */
static double overflow(double elements, double capacity) {
  return fmin(fmax((elements / capacity - 0.9) / 0.3, 0), 1);
}

/* With the gaps in its lines. */
static double operand_footprint(const struct level *level, unsigned operand) {
  const struct pollyufc_operand *array = &level->counts->operands[operand];
  return array->elements * fmax(fmin(array->increment, level->line), 1);
}

static double level_footprint(const struct level *level) {
  return operand_footprint(level, 0) + operand_footprint(level, 1) + operand_footprint(level, 2);
}

/* A factorisation's matrix shrinks. This is the share of its work that is done before it fits. */
static double shrinking_overflow(const struct level *level) {
  return 1 - pow(fmin(level->capacity / fmax(operand_footprint(level, 2), 1), 1), 1.5);
}

/* The further passes over C: one for each panel, and one for beta. */
static double result_passes(const struct level *level, double depth) {
  const struct pollyufc_call_product *product = &level->counts->product;
  double result = operand_footprint(level, 2);
  double again = fmax(product->multiplies / depth - result, 0);
  if (product->panel > 0)
    return product->multiplies / depth * shrinking_overflow(level);
  bool scales = level->sizes[POLLYUFC_CALL_OPTIONS] & POLLYUFC_CALL_SCALES_C;
  double panels = depth * (product->m + 2 * product->n);
  return again * overflow(result + panels, level->capacity) +
         scales * result * overflow(result + panels / 2, level->capacity);
}

/* With one block of A, the panel of B is used as it is packed, and not kept. */
static struct transfers blocked_transfers(const struct level *level) {
  const struct pollyufc_call_product *product = &level->counts->product;
  double m = product->m, n = product->n, k = product->k;
  double share = fmin(product->multiplies / (m * n * k), 1), packed_share = sqrt(share);
  double depth = k / ceil(k / (product->panel > 0 ? product->panel : DEPTH));
  double blocks = ceil(m * DEPTH / level->block), rows = m / blocks, block = rows * depth;
  bool keeps_panel = blocks > 1 || share < 1;
  double panel = keeps_panel * depth * n, result = operand_footprint(level, 2);
  double all_miss = overflow(level_footprint(level) + block + panel, level->capacity);
  /* Where a factor is also the other one or the result, packing reads it again. */
  double sources = fmax((m + n) * k * packed_share - level_footprint(level) + result, 0) * all_miss;
  /* The buffers are written, and miss unless they have stayed since their last use. */
  double packed_b = fmax(keeps_panel * k * n * packed_share - panel, 0) *
                    overflow(result + depth * m + 2 * panel, level->capacity);
  double packed_a =
      fmax(m * k * packed_share - block, 0) * overflow(2 * block, level->thread_capacity);
  double written = result_passes(level, depth) + (block + panel) * all_miss + packed_b + packed_a;
  double reread_b = (blocks - 1) * k * n * share *
                    overflow(2 * block + panel + rows * n * packed_share, level->capacity);
  double reread_a = product->multiplies / fmin(KERNEL_COLUMNS, n) *
                    overflow(block + KERNEL_COLUMNS * (rows + 2 * depth), level->thread_capacity);
  return (struct transfers){written + sources + reread_a + reread_b, written, 0};
}

/* For each column of C the loops walk the first factor, or a factorisation's panel. */
static struct transfers unblocked_transfers(const struct level *level) {
  const struct pollyufc_call_product *product = &level->counts->product;
  if (product->panel > 0) {
    double written = result_passes(level, product->panel);
    double panel = product->m * product->panel * 2 / 3;
    return (struct transfers){written + product->multiplies * overflow(panel, level->capacity),
                              written, 0};
  }
  double walked = product->multiplies / product->n;
  return (struct transfers){(product->multiplies - walked) * overflow(walked, level->capacity), 0,
                            0};
}

/* A transform that does not fit takes a strided pass for each further dimension. One dimension that
 * does not fit is split until its parts do, with twiddle factors, and in place also transposed. */
static struct transfers fft_transfers(const struct level *level) {
  double all = operand_footprint(level, 2), rank = fmax((double)level->sizes[POLLYUFC_CALL_K], 1);
  double one = all / fmax((double)level->sizes[POLLYUFC_CALL_M], 1);
  double excess = 4 * (double)level->sizes[POLLYUFC_CALL_L] / level->thread_capacity;
  double splits = excess > 1 ? ceil(log(excess) / log(FFT_RADIX)) : 0;
  bool transposes = splits > 0 && level->sizes[POLLYUFC_CALL_OPTIONS] & POLLYUFC_CALL_IN_PLACE;
  double each = all * overflow(one, level->capacity);
  double written = (rank - 1 + splits + transposes) * each;
  return (struct transfers){written + (splits > 0) * each, written, written};
}

static struct transfers further_transfers(const struct pollyufc_routine *routine,
                                          const struct level *level) {
  if (routine->formula == POLLYUFC_FORMULA_FFT)
    return fft_transfers(level);
  const struct pollyufc_call_product *product = &level->counts->product;
  /* With one row or column it is a product with a vector, for which nothing is packed. */
  if (!(product->multiplies > 0) || product->m <= 1 || product->n <= 1)
    return (struct transfers){0};
  struct transfers further = level->sizes[POLLYUFC_CALL_OPTIONS] & POLLYUFC_CALL_UNBLOCKED
                                 ? unblocked_transfers(level)
                                 : blocked_transfers(level);
  further.misses += level->counts->swept_elements * shrinking_overflow(level);
  return further;
}

/* `fills_result` is false for streaming stores. */
static struct pollyufc_level_traffic level_traffic(const struct pollyufc_routine *routine,
                                                   const struct level *level, uint64_t warm_arrays,
                                                   bool fills_result) {
  struct transfers further = further_transfers(routine, level);
  struct pollyufc_level_traffic traffic = {.capacity = further.misses / level->line,
                                           .writebacks = further.writebacks / level->line,
                                           .strided_misses = further.strided_misses / level->line};
  double evicted = overflow(level_footprint(level), level->capacity);
  for (unsigned i = 0; i < POLLYUFC_CALL_ARRAYS; i++) {
    const struct pollyufc_operand *operand = &level->counts->operands[i];
    double lines = operand_footprint(level, i) / level->line * (warm_arrays >> i & 1 ? evicted : 1);
    traffic.compulsory += operand->is_written && !fills_result ? 0 : lines;
    traffic.writebacks += operand->is_written ? lines : 0;
    traffic.strided_misses += operand->increment > 2 * level->line ? lines : 0;
  }
  traffic.misses = traffic.compulsory + traffic.capacity;
  return traffic;
}

/* In bytes. A victim cache adds to the level above. */
static double caches_capacity(const struct pollyufc_hierarchy *caches, unsigned level,
                              double threads) {
  double bytes = 0;
  for (const struct pollyufc_cache *cache = &caches->levels[level];; cache--) {
    bytes += (double)cache->bytes * ceil(threads / cache->cores);
    if (cache == caches->levels || cache->inclusion != POLLYUFC_INCLUSION_VICTIM)
      return bytes;
  }
}

/* Where the second of three levels is large, libraries keep the block within half of it. */
static double caches_block_bytes(const struct pollyufc_hierarchy *caches) {
  bool is_large = caches->level_count > 2 && caches->levels[1].bytes >= BLOCK_BYTES;
  return is_large ? fmin((double)caches->levels[1].bytes / 2, BLOCK_BYTES) : BLOCK_BYTES;
}

static double counts_elements(const struct pollyufc_call_counts *counts) {
  double elements = counts->swept_elements;
  for (unsigned i = 0; i < POLLYUFC_CALL_ARRAYS; i++)
    elements += counts->operands[i].elements * (1 + counts->operands[i].is_written);
  return elements;
}

/* Accesses are counted in doubles. */
static double counts_accesses(const struct pollyufc_call_counts *counts) {
  return (counts_elements(counts) + counts->product.multiplies / MULTIPLIES_PER_LOAD) *
         counts->element_bytes / sizeof(double);
}

/* glibc's large copies and fills write whole lines without reading them. */
struct pollyufc_work pollyufc_call_estimate(const struct pollyufc_routine *routine,
                                            const struct pollyufc_execution *execution,
                                            const struct pollyufc_hierarchy *caches) {
  struct pollyufc_call_counts counts = pollyufc_call_count(routine, execution->sizes);
  double threads = execution->threads, bytes = counts.element_bytes;
  struct pollyufc_work work = {.instances = 1,
                               .flops = counts.flops,
                               .accesses = counts_accesses(&counts),
                               .threads = threads};
  if (routine->formula == POLLYUFC_FORMULA_FFT)
    work.core_cycles = counts.flops / FFT_FLOPS_PER_CYCLE * bytes / sizeof(double);
  else if (execution->sizes[POLLYUFC_CALL_OPTIONS] & POLLYUFC_CALL_UNBLOCKED)
    work.core_cycles = counts.flops / UNBLOCKED_FLOPS_PER_CYCLE;
  bool streams = routine->family == POLLYUFC_FAMILY_STRING &&
                 counts_elements(&counts) > caches_capacity(caches, caches->level_count - 1, 1);
  for (unsigned i = 0; i < caches->level_count; i++) {
    double capacity = caches_capacity(caches, i, threads) / bytes;
    struct level level = {&counts,  execution->sizes,   caches->line_bytes / bytes,
                          capacity, capacity / threads, caches_block_bytes(caches) / bytes};
    work.caches[i] = level_traffic(routine, &level, execution->warm_arrays, !streams);
  }
  return work;
}

double pollyufc_call_bound_operations(const struct pollyufc_routine *routine,
                                      const int64_t *sizes) {
  struct pollyufc_call_counts counts = pollyufc_call_count(routine, sizes);
  return counts.flops + counts_elements(&counts);
}

bool pollyufc_call_is_parallel(const struct pollyufc_routine *routine, const int64_t *sizes) {
  enum pollyufc_formula formula = routine->formula;
  if (formula == POLLYUFC_FORMULA_COPY || formula == POLLYUFC_FORMULA_NRM2 ||
      formula == POLLYUFC_FORMULA_ASUM || formula == POLLYUFC_FORMULA_TRSV ||
      formula == POLLYUFC_FORMULA_TBSV)
    return false;
  /* A matrix without m is square, and so is a product without k. */
  int64_t n = sizes[POLLYUFC_CALL_N], m = sizes[POLLYUFC_CALL_M] ? sizes[POLLYUFC_CALL_M] : n;
  int64_t k = sizes[POLLYUFC_CALL_K] ? sizes[POLLYUFC_CALL_K] : n, area, volume;
  if (formula <= POLLYUFC_FORMULA_ROT)
    return n > PARALLEL_ELEMENTS;
  if (__builtin_mul_overflow(m, n, &area) || __builtin_mul_overflow(area, k, &volume))
    return true;
  return formula <= POLLYUFC_FORMULA_SYR2 ? area > PARALLEL_ELEMENTS : volume > PARALLEL_PRODUCT;
}
