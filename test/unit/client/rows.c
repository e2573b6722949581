/* The test of rows agrees with a comparison of every pair. */
#include "client/rows.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ROWS = 600, BYTES = 16 };

static char memory[(2 * ROWS + 2) * BYTES];
static const char *written[ROWS], *others[ROWS];

static struct pollyufc_rows table(int kind, const char **entries, int64_t count) {
  return (struct pollyufc_rows){kind, (const char *)entries, sizeof *entries, count, 0, BYTES};
}

static bool meet(const char *one, const char *other) { return labs(one - other) < BYTES; }

static bool any_meet(int count) {
  for (int i = 0; i < count; i++)
    for (int j = 0; j < count; j++)
      if ((i != j && meet(written[i], written[j])) || meet(written[i], others[j]))
        return true;
  return false;
}

/* The two arrays' rows take turns, upwards, downwards or in no order. */
static void lay_out(int count, int order) {
  for (int i = 0; i < count; i++) {
    ptrdiff_t place = order == 0 ? i : order == 1 ? count - 1 - i : i * 7919 % count;
    written[i] = memory + (2 * place + 1) * BYTES;
    others[i] = written[i] + BYTES;
  }
}

static void rows_in_any_order_are_told_apart(void **state) {
  (void)state;
  unsigned short seed[3] = {1, 2, 3};
  int apart = 0;
  for (int round = 0; round < 300; round++) {
    int count = 1 + (int)(nrand48(seed) % ROWS);
    lay_out(count, round % 3);
    const char **moved = (round % 2 ? written : others) + nrand48(seed) % count;
    if (round % 5 < 2)
      *moved += nrand48(seed) % 3 - 1;
    else if (round % 5 == 2)
      *moved = (round % 4 < 2 ? written : others)[nrand48(seed) % count];
    struct pollyufc_rows arrays[] = {table(POLLYUFC_ROWS_READ, others, count),
                                     table(POLLYUFC_ROWS_WRITTEN, written, count)};
    assert_int_equal(pollyufc_rows_are_apart(arrays, 2, INT64_MAX), !any_meet(count));
    apart += !any_meet(count);
  }
  assert_in_range(apart, 100, 250);
}

static void no_store_may_reach_a_table_or_a_plain_array(void **state) {
  (void)state;
  lay_out(ROWS, 0);
  struct pollyufc_rows arrays[] = {table(POLLYUFC_ROWS_WRITTEN, written, ROWS),
                                   {POLLYUFC_ROWS_READ, others[5], 0, 1, 0, BYTES}};
  assert_true(pollyufc_rows_are_apart(arrays, 2, INT64_MAX));
  arrays[1].offset = 1;
  assert_false(pollyufc_rows_are_apart(arrays, 2, INT64_MAX));
  arrays[1] = (struct pollyufc_rows){POLLYUFC_ROWS_WRITTEN, (char *)&written[ROWS - 1], 0, 1, 7, 1};
  assert_false(pollyufc_rows_are_apart(arrays, 2, INT64_MAX));
}

static void lengths_must_all_be_the_same(void **state) {
  (void)state;
  const char *ends[3][2] = {{memory, memory + 8}, {memory + 9, memory + 17}, {memory, memory + 7}};
  struct pollyufc_rows rows = {POLLYUFC_ROWS_OF_ONE_LENGTH, (char *)ends, sizeof *ends, 2, 8, 8};
  assert_true(pollyufc_rows_are_apart(&rows, 1, INT64_MAX));
  rows.count = 3;
  assert_false(pollyufc_rows_are_apart(&rows, 1, INT64_MAX));
}

static void a_short_nest_is_not_worth_the_test(void **state) {
  (void)state;
  lay_out(ROWS, 0);
  struct pollyufc_rows rows = table(POLLYUFC_ROWS_WRITTEN, written, ROWS);
  assert_false(pollyufc_rows_are_apart(&rows, 1, 20L * ROWS));
  assert_true(pollyufc_rows_are_apart(&rows, 1, 200L * ROWS));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(rows_in_any_order_are_told_apart),
      cmocka_unit_test(no_store_may_reach_a_table_or_a_plain_array),
      cmocka_unit_test(lengths_must_all_be_the_same),
      cmocka_unit_test(a_short_nest_is_not_worth_the_test),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
