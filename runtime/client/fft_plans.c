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

/* Extents of 1 add no dimension. */
struct extents {
  int64_t product, rank, longest;
};

static void extents_add(struct extents *extents, int64_t extent) {
  if (extent < 0 || __builtin_mul_overflow(extents->product, extent, &extents->product))
    extents->product = 0;
  extents->rank += extent > 1;
  extents->longest = extent > extents->longest ? extent : extents->longest;
}

/* From the arguments with these letters: numbers, or arrays whose length is the argument `rank`. In
 * C the guru interface has two strides after each extent. */
static struct extents extents_read(const struct pollyufc_arguments *arguments, const char *numbers,
                                   const char *arrays, char rank) {
  struct extents extents = {.product = 1};
  for (; *numbers; numbers++)
    if (pollyufc_arguments_have(arguments, *numbers))
      extents_add(&extents, pollyufc_arguments_integer(arguments, *numbers));
  int64_t count = pollyufc_arguments_integer(arguments, rank);
  for (; *arrays; arrays++) {
    const void *array = pollyufc_arguments_pointer(arguments, *arrays);
    bool is_wide = *arrays == 'E' || *arrays == 'F';
    int64_t step = *arrays == 'D' || pollyufc_routine_is_fortran(arguments->routine) ? 1 : 3;
    for (int64_t i = 0; array && i < count && i < LARGEST_RANK; i++)
      extents_add(&extents, is_wide ? ((const int64_t *)array)[i * step]
                                    : ((const int32_t *)array)[i * step]);
  }
  return extents;
}

static void plan_fill(struct plan *plan, const struct pollyufc_arguments *arguments) {
  struct extents points = extents_read(arguments, "mnk", "DGE", 'R');
  uint64_t in = pollyufc_arguments_word(arguments, 'A');
  uint64_t out = pollyufc_arguments_word(arguments, 'C');
  plan->values[POLLYUFC_CALL_M] = extents_read(arguments, "l", "HF", 'S').product;
  plan->values[POLLYUFC_CALL_N] = points.product;
  plan->values[POLLYUFC_CALL_K] = points.rank;
  plan->values[POLLYUFC_CALL_L] = points.longest;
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
