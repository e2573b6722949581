/* The cost of a statement, and the table that carries it. */
#include "model/core/table.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* A vector loop of 16, an epilogue of 4 and a scalar remainder. */
static const struct pollyufc_core_cost vectorized = {
    .cpu = {.issue_width = 4, .window = 100},
    .shape = {.instructions = 1,
              .entry_instructions = 8,
              .version_count = 3,
              .versions = {{16, 1}, {4, 2}, {1, 8}}},
    .speed = {.cycles = 0.25F},
};

static double cycles(const struct pollyufc_core_cost *cost, double iterations, double entries) {
  return pollyufc_core_cost_cycles(cost, iterations * entries, entries) / entries;
}

static void each_version_takes_what_the_wider_ones_leave(void **state) {
  (void)state;
  assert_float_equal(cycles(&vectorized, 64, 10), 2 + 64 * 0.25, 1e-4);
  assert_float_equal(cycles(&vectorized, 23, 10), 2 + 16 * 0.25 + 4 * 0.5 + 3 * 2, 1e-4);
  assert_float_equal(cycles(&vectorized, 3, 10), 2 + 3 * 2, 1e-4);
}

static void a_chain_counts_in_full_only_in_a_long_loop(void **state) {
  (void)state;
  const struct pollyufc_core_cost sum = {
      .cpu = vectorized.cpu,
      .shape = {.instructions = 5, .version_count = 1, .versions = {{1, 1}}},
      .speed = {.cycles = 1, .chain_cycles = 4}};
  assert_float_equal(cycles(&sum, 100000, 1) / 100000, 4, 0.01);
  assert_float_equal(cycles(&sum, 20, 1000), 20 * 4 / 2.0, 1e-4);
  assert_float_equal(cycles(&sum, 2, 1000), 2, 1e-4);
}

/* 64 iterations and their entry are 72 instructions, which a full core runs in 18 cycles. */
static void a_shared_core_issues_fewer_instructions(void **state) {
  (void)state;
  struct pollyufc_core_cost shared = vectorized;
  shared.limits.instructions_per_cycle = 2;
  assert_float_equal(cycles(&shared, 64, 10), 36, 1e-4);
  shared.limits.instructions_per_cycle = 6;
  assert_float_equal(cycles(&shared, 64, 10), 18, 1e-4);
}

/* Of 23 iterations, 16 take 4 gathers and 4 the time of 2 more; the scalar loop has none. */
static void slow_gathers_set_the_pace(void **state) {
  (void)state;
  struct pollyufc_core_cost gathering = vectorized;
  gathering.shape.gathers = 0.25F;
  gathering.limits.gather_cycles = 1;
  assert_float_equal(cycles(&gathering, 23, 10), cycles(&vectorized, 23, 10), 1e-4);
  gathering.limits.gather_cycles = 40;
  assert_float_equal(cycles(&gathering, 23, 10), 6 * 40, 1e-4);
}

/* 1000 iterations in tiles of 32 are 31 full tiles and one of 8, not 32 tiles of 31. */
static void tiles_are_mostly_full(void **state) {
  (void)state;
  struct pollyufc_core_cost tiled = vectorized;
  tiled.shape.max_iterations = 32;
  double exact = 31 * cycles(&vectorized, 32, 1) + cycles(&vectorized, 8, 1);
  assert_float_equal(pollyufc_core_cost_cycles(&tiled, 1000, 32) / exact, 1, 0.03);
}

static void a_triangle_leaves_every_remainder(void **state) {
  (void)state;
  for (int rows = 20; rows <= 2000; rows += 66) {
    double exact = 0;
    for (int row = 1; row <= rows; row++)
      exact += cycles(&vectorized, row, 1);
    double estimate = pollyufc_core_cost_cycles(&vectorized, rows * (rows + 1) / 2.0, rows);
    assert_float_equal(estimate / exact, 1, 0.2);
  }
}

static void any_counts_give_a_finite_cost(void **state) {
  (void)state;
  const double counts[] = {0, 0.3, 1, 7.5, 1e18, 1e300, INFINITY, NAN, -1};
  for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
    for (size_t j = 0; j < sizeof counts / sizeof *counts; j++) {
      double cost = pollyufc_core_cost_cycles(&vectorized, counts[i], counts[j]);
      assert_true(isfinite(cost) && cost >= 0);
    }
  }
}

/* Statement 1 takes a quarter of a cycle on Haswell and 3 on Sapphire Rapids. */
static size_t encode_sample(uint8_t *bytes) {
  struct pollyufc_core_cpu cpus[POLLYUFC_CORE_FAMILIES] = {0};
  struct pollyufc_core_row row = {.statement = 1, .shape = vectorized.shape};
  for (int family = 0; family < POLLYUFC_CORE_FAMILIES; family++)
    row.speeds[family] = vectorized.speed;
  cpus[pollyufc_core_family_find("haswell")] = vectorized.cpu;
  cpus[pollyufc_core_family_find("sapphirerapids")] = vectorized.cpu;
  row.speeds[pollyufc_core_family_find("sapphirerapids")].cycles = 3;
  assert_int_equal(pollyufc_core_table_encode(cpus, &row, 1, NULL),
                   pollyufc_core_table_encode(cpus, &row, 1, bytes));
  return pollyufc_core_table_encode(cpus, &row, 1, bytes);
}

/* The cycles of 160 instances of statement 1, or -1 if the table is refused. */
static double apply(const uint8_t *bytes, size_t byte_count, const char *name) {
  struct pollyufc_work works[2] = {{.core_cycles = -1},
                                   {.instances = 160, .loop_entries = 1, .core_cycles = -1}};
  bool applied = pollyufc_core_table_apply((struct pollyufc_core_table){bytes, byte_count}, name,
                                           vectorized.limits, works, 2);
  assert_true(applied || (works[0].core_cycles == -1 && works[1].core_cycles == -1));
  return works[1].core_cycles;
}

static void the_cpu_picks_its_family(void **state) {
  (void)state;
  uint8_t bytes[256];
  size_t count = encode_sample(bytes);
  assert_float_equal(apply(bytes, count, "haswell"), 42, 0);
  assert_float_equal(apply(bytes, count, "GraniteRapids"), 482, 0);
  assert_float_equal(apply(bytes, count, "znver4"), -1, 0);
  assert_float_equal(apply(bytes, count, "z80"), -1, 0);
  assert_float_equal(apply(bytes, count, ""), -1, 0);
  assert_float_equal(apply(NULL, 0, "haswell"), -1, 0);
}

/* Such bytes lie in users' objects. */
static void format_1_still_reads(void **state) {
  (void)state;
  const uint8_t bytes[] = {1, 0, 1, 0,    1, 0, 1, 0, 4, 0, 100,  0,    1, 0,    0x80, 0x3f,
                           0, 0, 0, 0x41, 0, 0, 1, 0, 8, 0, 0x80, 0x3f, 0, 0x40, 0,    0};
  assert_float_equal(apply(bytes, sizeof bytes, "haswell"), 2 + 160 * 2, 0);
}

static void a_later_or_cut_table_is_refused(void **state) {
  (void)state;
  uint8_t bytes[256] = {0};
  size_t count = encode_sample(bytes);
  for (size_t cut = 0; cut < count + 3; cut++)
    assert_true((apply(bytes, cut, "haswell") == -1) == (cut != count));
  bytes[0] = 2;
  assert_float_equal(apply(bytes, count, "haswell"), -1, 0);
}

static void a_damaged_table_gives_a_finite_cost_or_none(void **state) {
  (void)state;
  uint8_t sample[256];
  size_t count = encode_sample(sample);
  uint8_t *bytes = malloc(count);
  for (size_t place = 0; place < count; place++) {
    for (int value = 0; value < 256; value++) {
      memcpy(bytes, sample, count);
      bytes[place] = value;
      double cost = apply(bytes, count, "haswell");
      assert_true(cost == -1 || (isfinite(cost) && cost >= 0));
    }
  }
  free(bytes);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_version_takes_what_the_wider_ones_leave),
      cmocka_unit_test(a_chain_counts_in_full_only_in_a_long_loop),
      cmocka_unit_test(a_shared_core_issues_fewer_instructions),
      cmocka_unit_test(slow_gathers_set_the_pace),
      cmocka_unit_test(tiles_are_mostly_full),
      cmocka_unit_test(a_triangle_leaves_every_remainder),
      cmocka_unit_test(any_counts_give_a_finite_cost),
      cmocka_unit_test(the_cpu_picks_its_family),
      cmocka_unit_test(format_1_still_reads),
      cmocka_unit_test(a_later_or_cut_table_is_refused),
      cmocka_unit_test(a_damaged_table_gives_a_finite_cost_or_none),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
