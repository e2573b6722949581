/* Counts keep their leading terms. A complex multiplication is six flops and an addition two. */
#include "model/library/formula.h"

#include <math.h>

/* The columns in a panel of LAPACK's own factorisations, from its ILAENV. OpenBLAS replaces LU and
 * Cholesky by recursive ones, whose panels are as deep as those of its products. */
enum { REFLECTOR_PANEL = 32, PIVOT_PANEL = 64, RECURSIVE_PANEL = 256 };

struct sizes {
  double m, n, k, l, x, y;
  int64_t options;
  double pair_flops; /* Of a multiplication and an addition. */
  double parts;      /* Real numbers in an element. */
};

static struct pollyufc_operand operand_read(double elements, double increment) {
  return (struct pollyufc_operand){elements, increment, false};
}

static struct pollyufc_operand operand_written(double elements, double increment) {
  return (struct pollyufc_operand){elements, increment, true};
}

static double triangle(double n) { return n * (n + 1) / 2; }

static double element_flops(enum pollyufc_formula formula, const struct sizes *s) {
  switch (formula) {
  case POLLYUFC_FORMULA_SCAL:
    return s->pair_flops - s->parts;
  case POLLYUFC_FORMULA_REAL_SCAL:
  case POLLYUFC_FORMULA_ASUM:
    return s->parts;
  case POLLYUFC_FORMULA_AXPY:
  case POLLYUFC_FORMULA_DOT:
    return s->pair_flops;
  case POLLYUFC_FORMULA_AXPBY:
    return 2 * s->pair_flops - s->parts;
  case POLLYUFC_FORMULA_NRM2:
    return 2 * s->parts;
  case POLLYUFC_FORMULA_ROT:
    return 6 * s->parts;
  default:
    return 0;
  }
}

/* The first level of BLAS, and copies. */
static struct pollyufc_call_counts vectors_count(const struct pollyufc_routine *routine,
                                                 const struct sizes *s) {
  struct pollyufc_call_counts counts = {.flops = s->n * element_flops(routine->formula, s)};
  bool writes_both =
      routine->formula == POLLYUFC_FORMULA_SWAP || routine->formula == POLLYUFC_FORMULA_ROT;
  for (const char *letter = routine->parameters; *letter; letter++)
    if (*letter >= 'A' && *letter <= 'C')
      counts.operands[*letter - 'A'] = (struct pollyufc_operand){s->n, *letter == 'A' ? s->x : s->y,
                                                                 *letter == 'C' || writes_both};
  return counts;
}

/* A matrix of which `stored` elements stand for `used`, times a vector. */
static struct pollyufc_call_counts times_vector(const struct sizes *s, double stored, double used,
                                                double inputs, double outputs) {
  return (struct pollyufc_call_counts){.flops = used * s->pair_flops,
                                       .operands = {operand_read(stored, 1),
                                                    operand_read(inputs, s->x),
                                                    operand_written(outputs, s->y)}};
}

static struct pollyufc_call_counts rank_update(const struct sizes *s, double stored, double used,
                                               double first, double second) {
  return (struct pollyufc_call_counts){.flops = used * s->pair_flops,
                                       .operands = {operand_read(first, s->x),
                                                    operand_read(second, s->y),
                                                    operand_written(stored, 1)}};
}

static struct pollyufc_call_counts second_level_count(enum pollyufc_formula formula,
                                                      const struct sizes *s) {
  double m = s->m, n = s->n, half = triangle(n), half_band = fmin((s->k + 1) * n, half);
  double band = fmin((s->k + s->l + 1) * fmin(m, n), m * n);
  bool is_transposed = s->options & POLLYUFC_CALL_TRANSPOSED;
  switch (formula) {
  case POLLYUFC_FORMULA_GEMV:
    return times_vector(s, m * n, m * n, is_transposed ? m : n, is_transposed ? n : m);
  case POLLYUFC_FORMULA_GBMV:
    return times_vector(s, band, band, is_transposed ? m : n, is_transposed ? n : m);
  case POLLYUFC_FORMULA_SYMV:
    return times_vector(s, half, n * n, n, n);
  case POLLYUFC_FORMULA_SBMV:
    return times_vector(s, half_band, 2 * half_band - n, n, n);
  case POLLYUFC_FORMULA_TRMV:
  case POLLYUFC_FORMULA_TRSV:
    return times_vector(s, half, half, 0, n);
  case POLLYUFC_FORMULA_TBMV:
  case POLLYUFC_FORMULA_TBSV:
    return times_vector(s, half_band, half_band, 0, n);
  case POLLYUFC_FORMULA_GER:
    return rank_update(s, m * n, m * n, m, n);
  case POLLYUFC_FORMULA_SYR:
    return rank_update(s, half, half, n, 0);
  default:
    return rank_update(s, half, 2 * half, n, n);
  }
}

static struct pollyufc_call_counts product_count(const struct sizes *s,
                                                 struct pollyufc_call_product product, double a,
                                                 double b, double c) {
  return (struct pollyufc_call_counts){
      .flops = product.multiplies * s->pair_flops,
      .operands = {operand_read(a, 1), operand_read(b, 1), operand_written(c, 1)},
      .product = product};
}

/* Libraries store by columns, and take a product by rows as that of the transposes. */
static struct pollyufc_call_counts third_level_count(enum pollyufc_formula formula,
                                                     const struct sizes *s) {
  double m = s->m, n = s->n, k = s->k, side = s->options & POLLYUFC_CALL_FROM_RIGHT ? n : m;
  bool is_row_major = s->options & POLLYUFC_CALL_ROW_MAJOR;
  double rows = is_row_major ? n : m, columns = is_row_major ? m : n, half = triangle(n);
  typedef struct pollyufc_call_product product;
  switch (formula) {
  case POLLYUFC_FORMULA_SYMM:
    return product_count(s, (product){m * n * side, rows, columns, side, 0}, triangle(side), m * n,
                         m * n);
  case POLLYUFC_FORMULA_SYRK:
    return product_count(s, (product){half * k, n, n, k, 0}, n * k, 0, half);
  case POLLYUFC_FORMULA_SYR2K:
    return product_count(s, (product){2 * half * k, n, n, 2 * k, 0}, n * k, n * k, half);
  case POLLYUFC_FORMULA_TRMM:
    return product_count(s, (product){m * n * side / 2, rows, columns, side, 0}, triangle(side), 0,
                         m * n);
  case POLLYUFC_FORMULA_GETRS:
    return product_count(s, (product){n * n * k, n, k, n, 0}, n * n, 0, n * k);
  case POLLYUFC_FORMULA_POTRS:
    return product_count(s, (product){n * n * k, n, k, n, 0}, half, 0, n * k);
  default:
    return product_count(s, (product){m * n * k, rows, columns, k, 0}, m * k, k * n, m * n);
  }
}

/* Overwrites `stored` elements, and any k right-hand sides. */
static struct pollyufc_call_counts factorisation(const struct sizes *s, double multiplies,
                                                 double stored, double panel) {
  double m = s->m > 0 ? s->m : s->n;
  struct pollyufc_call_counts counts = product_count(
      s, (struct pollyufc_call_product){multiplies, m, s->n, fmin(m, s->n), panel}, 0, 0, stored);
  counts.operands[1] = operand_written(m * s->k, 1);
  return counts;
}

/* Half of a reduction's multiplications are in products with a vector, each of which reads
 * `elements_each`. Vectors add `later` multiplications. */
static struct pollyufc_call_counts reduction(const struct sizes *s, double multiplies,
                                             double elements_each, double stored, double later) {
  later = s->options & POLLYUFC_CALL_WITH_VECTORS ? later : 0;
  struct pollyufc_call_counts counts =
      factorisation(s, multiplies / 2 + later, stored, REFLECTOR_PANEL);
  counts.flops += multiplies / 2 * s->pair_flops;
  counts.swept_elements = multiplies / 2 * elements_each;
  return counts;
}

/* The work of an iteration for vectors depends on the data; these are typical counts. */
static struct pollyufc_call_counts lapack_count(enum pollyufc_formula formula, struct sizes *s) {
  double m = s->m, n = s->n, k = s->k, cube = n * n * n, half = triangle(n);
  double longer = fmax(m, n), shorter = fmin(m, n), square = shorter * shorter;
  double qr = square * (longer - shorter / 3);
  double panel = s->options & POLLYUFC_CALL_UNBLOCKED ? PIVOT_PANEL : RECURSIVE_PANEL;
  switch (formula) {
  case POLLYUFC_FORMULA_GETRF:
    return factorisation(s, qr / 2, m * n, panel);
  case POLLYUFC_FORMULA_GESV:
    return factorisation(s, cube / 3 + n * n * k, n * n, panel);
  case POLLYUFC_FORMULA_GETRI:
    return factorisation(s, cube * 2 / 3, n * n, PIVOT_PANEL);
  case POLLYUFC_FORMULA_POTRF:
    return factorisation(s, cube / 6 + n * n * k, half, panel);
  case POLLYUFC_FORMULA_POTRI:
    return factorisation(s, cube / 3, half, panel);
  case POLLYUFC_FORMULA_SYTRF:
    return factorisation(s, cube / 6 + n * n * k, half, PIVOT_PANEL);
  case POLLYUFC_FORMULA_GEQRF:
    return factorisation(s, qr + (2 * m * n - square / 2) * k, m * n, REFLECTOR_PANEL);
  case POLLYUFC_FORMULA_ORGQR:
    s->k = 0;
    return factorisation(s, fmax(2 * m * n * k - (m + n) * k * k + k * k * k * 2 / 3, 0), m * n,
                         REFLECTOR_PANEL);
  case POLLYUFC_FORMULA_SYEV:
    return reduction(s, cube * 2 / 3, 0.5, half, cube * 11 / 3);
  case POLLYUFC_FORMULA_SYEVD:
    return reduction(s, cube * 2 / 3, 0.5, half, cube * 5 / 3);
  case POLLYUFC_FORMULA_GESDD:
    return reduction(s, 2 * qr, 1, m * n, square * (2 * longer + shorter * 4 / 3));
  default:
    return reduction(s, 2 * qr, 1, m * n, square * (4 * longer + shorter * 5));
  }
}

/* By the convention of FFTW's benchmarks: 5 n log2 n, and half that for real data. */
static struct pollyufc_call_counts fft_count(const struct sizes *s) {
  double numbers = s->m * s->n * (s->options & POLLYUFC_CALL_REAL_DATA ? 1 : 2);
  return (struct pollyufc_call_counts){
      .flops = 2.5 * numbers * log2(fmax(s->n, 1)),
      .operands = {[0] = operand_read(s->options & POLLYUFC_CALL_IN_PLACE ? 0 : numbers, 1),
                   [2] = operand_written(numbers, 1)}};
}

struct pollyufc_call_counts pollyufc_call_count(const struct pollyufc_routine *routine,
                                                const int64_t *sizes) {
  struct sizes s = {.m = (double)sizes[POLLYUFC_CALL_M],
                    .n = (double)sizes[POLLYUFC_CALL_N],
                    .k = (double)sizes[POLLYUFC_CALL_K],
                    .l = (double)sizes[POLLYUFC_CALL_L],
                    .x = (double)sizes[POLLYUFC_CALL_X],
                    .y = (double)sizes[POLLYUFC_CALL_Y],
                    .options = sizes[POLLYUFC_CALL_OPTIONS],
                    .pair_flops = routine->is_complex ? 8 : 2,
                    .parts = routine->is_complex ? 2 : 1};
  enum pollyufc_formula formula = routine->formula;
  struct pollyufc_call_counts counts =
      formula <= POLLYUFC_FORMULA_ROT     ? vectors_count(routine, &s)
      : formula <= POLLYUFC_FORMULA_SYR2  ? second_level_count(formula, &s)
      : formula <= POLLYUFC_FORMULA_POTRS ? third_level_count(formula, &s)
      : formula <= POLLYUFC_FORMULA_GESVD ? lapack_count(formula, &s)
      : formula == POLLYUFC_FORMULA_FFT   ? fft_count(&s)
                                          : vectors_count(routine, &s);
  counts.element_bytes = routine->element_bytes;
  return counts;
}
