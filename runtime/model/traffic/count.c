/* Counts the points of a polytope without visiting them.
 *
 * Variables that no constraint ties together multiply. Among n tied variables, the count of the
 * rest is a piecewise polynomial of degree n - 1 in the first, which a few values determine. */
#include "model/traffic/polytope.h"

#include <math.h>

enum {
  MAX_TIED = 6, /* Variables nested more deeply count as a box. */
  MAX_NODES = MAX_TIED + 1,
  MAX_HALVINGS = 48,
};

static const double saturated = 1e60;

struct counter {
  const struct piece *piece;
  long steps;
  unsigned nesting;
};

/* The points of some tied variables as a function of one of them. */
struct slices {
  const struct pollyufc_range *slots;
  uint32_t variables;
  unsigned cut;
  unsigned node_count;
};

static double count_variables(struct counter *counter, const struct pollyufc_range *slots,
                              uint32_t variables);

static double count_slice(struct counter *counter, const struct slices *slices, int64_t value) {
  struct pollyufc_range slots[MAX_SLOTS];
  counter->steps--;
  polytope_copy(counter->piece, slots, slices->slots);
  if (!pollyufc_polytope_narrow(counter->piece, slots, slices->cut,
                                (struct pollyufc_range){value, value}))
    return 0;
  return count_variables(counter, slots, slices->variables & ~(UINT32_C(1) << slices->cut));
}

/* The sum of differences[k] times (x choose k + shift). With shift 0 this is Newton's polynomial at
 * x, and with shift 1 its sum from 0 to x - 1. */
static long double newton(const long double *differences, unsigned count, int64_t x,
                          unsigned shift) {
  long double binomial = shift ? x : 1;
  long double sum = 0;
  for (unsigned k = 0; k < count; k++) {
    sum += differences[k] * binomial;
    binomial = binomial * (long double)(x - k - shift) / (k + shift + 1);
  }
  return sum;
}

/* Fits a polynomial to the first slices, and checks it against three more. Where it fails, `sum` is
 * Simpson's estimate. */
static bool fit_slices(struct counter *counter, const struct slices *slices,
                       struct pollyufc_range range, double *sum) {
  long double differences[MAX_NODES];
  unsigned count = slices->node_count;
  for (unsigned i = 0; i < count; i++)
    differences[i] = count_slice(counter, slices, range.low + i);
  for (unsigned order = 1; order < count; order++)
    for (unsigned i = count - 1; i >= order; i--)
      differences[i] -= differences[i - 1];
  int64_t length = range_length(range);
  const int64_t checks[] = {length - 1, length / 2, length - 2};
  double values[3];
  bool fits = true;
  for (unsigned i = 0; i < 3 && (fits || i < 2); i++) {
    values[i] = count_slice(counter, slices, range.low + checks[i]);
    fits = fits && fabsl(newton(differences, count, checks[i], 0) - values[i]) <= 1e-13 * values[i];
  }
  /* Empty slices at both ends and in the middle say nothing of those between. */
  if (differences[0] == 0 && values[0] == 0 && values[1] == 0)
    fits = false;
  *sum = fits ? (double)newton(differences, count, length, 1)
              : (double)length * ((double)differences[0] + 4 * values[1] + values[0]) / 6;
  return fits;
}

struct stretch {
  struct pollyufc_range range;
  double estimate;
};

/* Adds a stretch to `exact` or, if no polynomial fits it, to the `open` ones. */
static void settle(struct counter *counter, const struct slices *slices,
                   struct pollyufc_range range, double *exact, struct stretch *open,
                   unsigned *open_count) {
  double sum = 0;
  if (range_length(range) <= slices->node_count + 3) {
    for (int64_t value = range.low; value <= range.high; value++)
      sum += count_slice(counter, slices, value);
  } else if (!fit_slices(counter, slices, range, &sum)) {
    open[(*open_count)++] = (struct stretch){range, sum};
    return;
  }
  *exact += sum;
}

/* Halves the longest open stretch until all fit. An inner sum gets few of the steps that are left,
 * so that the outer ones can still refine. */
static double sum_slices(struct counter *counter, const struct slices *slices) {
  struct stretch open[MAX_HALVINGS];
  unsigned open_count = 0;
  double sum = 0;
  long reserve = counter->nesting > 1 ? counter->steps - counter->steps / 16 : 0;
  settle(counter, slices, slices->slots[slices->cut], &sum, open, &open_count);
  while (open_count > 0 && open_count < MAX_HALVINGS && counter->steps > max64(reserve, 0)) {
    unsigned longest = 0;
    for (unsigned i = 1; i < open_count; i++)
      if (range_length(open[i].range) > range_length(open[longest].range))
        longest = i;
    struct pollyufc_range range = open[longest].range;
    open[longest] = open[--open_count];
    int64_t middle = range.low + range_length(range) / 2;
    settle(counter, slices, (struct pollyufc_range){range.low, middle - 1}, &sum, open,
           &open_count);
    settle(counter, slices, (struct pollyufc_range){middle, range.high}, &sum, open, &open_count);
  }
  while (open_count > 0)
    sum += open[--open_count].estimate;
  return fmax(round(sum), 0);
}

static double count_box(const struct pollyufc_range *slots, uint32_t variables) {
  double count = 1;
  for (; variables; variables &= variables - 1)
    count = fmin(count * (double)range_length(slots[__builtin_ctz(variables)]), saturated);
  return count;
}

/* Cuts along the shortest variable: of i and floor(i / 4), only the second gives polynomials. */
static double count_tied(struct counter *counter, const struct pollyufc_range *slots,
                         uint32_t variables) {
  unsigned count = __builtin_popcount(variables);
  if (count == 1 || counter->nesting == MAX_TIED)
    return count_box(slots, variables);
  struct slices slices = {slots, variables, __builtin_ctz(variables), min64(count, MAX_NODES)};
  for (uint32_t rest = variables; rest; rest &= rest - 1)
    if (range_length(slots[__builtin_ctz(rest)]) < range_length(slots[slices.cut]))
      slices.cut = __builtin_ctz(rest);
  struct pollyufc_range range = slots[slices.cut];
  counter->nesting++;
  double sum = counter->steps > 0
                   ? sum_slices(counter, &slices)
                   : (double)range_length(range) *
                         count_slice(counter, &slices, range.low + range_length(range) / 2);
  counter->nesting--;
  return sum;
}

static double count_variables(struct counter *counter, const struct pollyufc_range *slots,
                              uint32_t variables) {
  double count = 1;
  while (variables && count > 0) {
    unsigned first = __builtin_ctz(variables);
    uint32_t tied = UINT32_C(1) << first;
    if (range_length(slots[first]) > 1) {
      tied = variables &
             pollyufc_polytope_tied(counter->piece, slots, counter->piece->domain_sum_count, tied);
      count = fmin(count * count_tied(counter, slots, tied), saturated);
    }
    variables &= ~tied;
  }
  return count;
}

double pollyufc_polytope_count(const struct piece *piece, const struct pollyufc_range *slots,
                               long *steps) {
  struct counter counter = {piece, *steps, 0};
  double count =
      count_variables(&counter, slots, (UINT64_C(1) << piece->domain_variable_count) - 1);
  *steps = counter.steps;
  return count;
}
