/* One thread may plan while others execute. A plan that finds no room takes another's, so a reader
 * may get a wrong estimate, and no worse. */
#include "client/fft_plans.h"

#include <stdatomic.h>
#include <stddef.h>

enum { PLACE_BITS = 10, PROBES = 16, LARGEST_RANK = 16 };

static struct plan {
  _Atomic uint64_t handle;
  _Atomic uint32_t threads;
  _Atomic int64_t values[POLLYUFC_CALL_VALUES];
} plans[1 << PLACE_BITS];

/* FFTW is a library of its own for each precision. */
static _Atomic uint32_t planner_threads[2];

static struct plan *plan_probe(uint64_t handle, unsigned probe) {
  uint64_t home = handle * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PLACE_BITS);
  return &plans[(home + probe) % (1 << PLACE_BITS)];
}

/* Among the places for `handle`, the one that holds `held`; or NULL. */
static struct plan *plan_find(uint64_t handle, uint64_t held) {
  for (unsigned probe = 0; handle && probe < PROBES; probe++)
    if (plan_probe(handle, probe)->handle == held)
      return plan_probe(handle, probe);
  return NULL;
}

static uint64_t handle_read(const struct pollyufc_arguments *arguments, char letter) {
  if (!pollyufc_routine_is_fortran(arguments->routine))
    return pollyufc_arguments_word(arguments, letter);
  const uint64_t *place = pollyufc_arguments_pointer(arguments, letter);
  return place ? *place : 0;
}

static int64_t extent_multiply(int64_t product, int64_t extent) {
  return extent < 0 || __builtin_mul_overflow(product, extent, &product) ? 0 : product;
}

/* The product of `rank` extents. The guru interface has two strides after each. */
static int64_t extents_product(const struct pollyufc_arguments *arguments, char letter, char rank) {
  const void *extents = pollyufc_arguments_pointer(arguments, letter);
  int64_t count = pollyufc_arguments_integer(arguments, rank), product = 1;
  int64_t step = letter == 'D' || pollyufc_routine_is_fortran(arguments->routine) ? 1 : 3;
  for (int64_t i = 0; extents && i < count && i < LARGEST_RANK; i++)
    product = extent_multiply(product, letter == 'E' || letter == 'F'
                                           ? ((const int64_t *)extents)[i * step]
                                           : ((const int32_t *)extents)[i * step]);
  return product;
}

static void plan_fill(struct plan *plan, const struct pollyufc_arguments *arguments) {
  int64_t rank = pollyufc_arguments_integer(arguments, 'R'), points = 1, transforms = 1;
  for (const char *letter = "mnk"; *letter; letter++)
    if (pollyufc_arguments_have(arguments, *letter)) {
      points = extent_multiply(points, pollyufc_arguments_integer(arguments, *letter));
      rank++;
    }
  for (const char *letter = "DGE"; *letter; letter++)
    points = extent_multiply(points, extents_product(arguments, *letter, 'R'));
  if (pollyufc_arguments_have(arguments, 'l'))
    transforms = extent_multiply(1, pollyufc_arguments_integer(arguments, 'l'));
  for (const char *letter = "HF"; *letter; letter++)
    transforms = extent_multiply(transforms, extents_product(arguments, *letter, 'S'));
  uint64_t in = pollyufc_arguments_word(arguments, 'A');
  uint64_t out = pollyufc_arguments_word(arguments, 'C');
  plan->values[POLLYUFC_CALL_M] = transforms;
  plan->values[POLLYUFC_CALL_N] = points;
  plan->values[POLLYUFC_CALL_K] = rank;
  plan->values[POLLYUFC_CALL_OPTIONS] =
      (arguments->routine->formula == POLLYUFC_FORMULA_PLAN_REAL) * POLLYUFC_CALL_REAL_DATA |
      (in == out) * POLLYUFC_CALL_IN_PLACE;
  plan->values[POLLYUFC_CALL_SIZES] = (int64_t)in;
  plan->values[POLLYUFC_CALL_SIZES + 2] = (int64_t)out;
}

static void plan_add(const struct pollyufc_arguments *arguments, uint64_t handle,
                     uint32_t threads) {
  if (!handle)
    return;
  struct plan *plan = plan_find(handle, handle);
  plan = plan ? plan : plan_find(handle, 0);
  plan = plan ? plan : plan_probe(handle, 0);
  plan->handle = handle;
  plan->threads = threads ? threads : 1;
  plan_fill(plan, arguments);
}

void pollyufc_fft_plans_note(const struct pollyufc_arguments *arguments, uint64_t result) {
  const struct pollyufc_routine *routine = arguments->routine;
  _Atomic uint32_t *threads = &planner_threads[routine->element_bytes == sizeof(double)];
  if (routine->formula == POLLYUFC_FORMULA_PLAN_THREADS) {
    int64_t count = pollyufc_arguments_integer(arguments, 'n');
    *threads = count > 0 ? (uint32_t)count : 1;
  } else if (routine->formula == POLLYUFC_FORMULA_PLAN_DESTROY) {
    uint64_t handle = handle_read(arguments, 'P');
    struct plan *plan = plan_find(handle, handle);
    if (plan)
      plan->handle = 0;
  } else {
    plan_add(arguments, pollyufc_routine_is_fortran(routine) ? handle_read(arguments, 'Q') : result,
             *threads);
  }
}

uint32_t pollyufc_fft_plans_read(const struct pollyufc_arguments *arguments,
                                 int64_t values[POLLYUFC_CALL_VALUES]) {
  uint64_t handle = handle_read(arguments, 'P');
  const struct plan *plan = plan_find(handle, handle);
  if (!plan)
    return 0;
  for (unsigned i = 0; i < POLLYUFC_CALL_VALUES; i++)
    values[i] = plan->values[i];
  if (pollyufc_arguments_have(arguments, 'A')) {
    values[POLLYUFC_CALL_SIZES] = (int64_t)pollyufc_arguments_word(arguments, 'A');
    values[POLLYUFC_CALL_SIZES + 2] = (int64_t)pollyufc_arguments_word(arguments, 'C');
  }
  return plan->threads;
}
