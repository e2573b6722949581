/* The last check of every schedule refuses each kind of wrong tree. */
#include "tuning/legality.h"

#include "tuning/tuning.h"

#include <stdio.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define BAND(first, second)                                                                        \
  "schedule: \"[{ S[i, j] -> [" first "] }, { S[i, j] -> [" second "] }]\""
#define PARALLEL(band) "mark: \"" POLLYUFC_PARALLEL_MARK "\", child: { " band " }"
#define PIECE(which) "{ filter: \"{ S[i, j] : " which " }\", child: { " BAND("i", "j") " } }"

static const char DOWN[] = "{ S[i, j] -> S[i + 1, j] : 0 <= i < 99 and 0 <= j < 100 }";
static const char DOWN_LEFT[] = "{ S[i, j] -> S[i + 1, j - 1] : 0 <= i < 99 and 0 < j < 100 }";

/* Unless `member` is negative, threads divide that member of the first band. */
static bool is_legal_with(const char *tree, int member, const char *pairs) {
  char text[1024];
  snprintf(text, sizeof text, "{ domain: \"{ S[i, j] : 0 <= i, j < 100 }\", child: { %s } }", tree);
  isl_ctx *ctx = isl_ctx_alloc();
  isl_schedule *schedule = isl_schedule_read_from_str(ctx, text);
  isl_union_map *dependences = isl_union_map_read_from_str(ctx, pairs);
  assert_true(schedule && dependences);
  if (member >= 0) {
    isl_schedule_node *band = isl_schedule_node_child(isl_schedule_get_root(schedule), 0);
    band = pollyufc_mark_parallel(band, member);
    isl_schedule_free(schedule);
    schedule = isl_schedule_node_get_schedule(band);
    isl_schedule_node_free(band);
  }
  bool legal = pollyufc_schedule_is_legal(schedule, dependences);
  isl_union_map_free(dependences);
  isl_schedule_free(schedule);
  isl_ctx_free(ctx);
  return legal;
}

static bool is_legal(const char *tree, const char *pairs) { return is_legal_with(tree, -1, pairs); }

static void loop_orders(void **state) {
  (void)state;
  assert_true(is_legal(BAND("i", "j"), DOWN_LEFT));
  assert_true(is_legal(BAND("j", "i"), DOWN));
  assert_true(is_legal(BAND("i + j", "i"), DOWN_LEFT));
  assert_false(is_legal(BAND("j", "i"), DOWN_LEFT));
  assert_false(is_legal(BAND("-i", "j"), DOWN));
}

static void instances_left_unordered(void **state) {
  (void)state;
  assert_false(is_legal(BAND("floor(i / 2)", "j"), DOWN));
}

static void parallel_loops(void **state) {
  (void)state;
  assert_true(is_legal(PARALLEL(BAND("j", "i")), DOWN));
  assert_false(is_legal(PARALLEL(BAND("i", "j")), DOWN));
  assert_true(is_legal_with(BAND("i + j", "i"), 1, DOWN));
  assert_false(is_legal_with(BAND("i + j", "i"), 0, DOWN));
  assert_false(is_legal_with(BAND("j", "i"), 1, DOWN));
}

static void pieces(void **state) {
  (void)state;
  assert_true(is_legal("sequence: [" PIECE("i < 50") ", " PIECE("i >= 50") "]", DOWN));
  assert_false(is_legal("sequence: [" PIECE("i >= 50") ", " PIECE("i < 50") "]", DOWN));
  assert_true(is_legal("set: [" PIECE("j < 50") ", " PIECE("j >= 50") "]", DOWN));
  assert_false(is_legal("set: [" PIECE("i < 50") ", " PIECE("i >= 50") "]", DOWN));
}

static void instances_lost_or_repeated(void **state) {
  (void)state;
  assert_false(is_legal("sequence: [" PIECE("j < 50") ", " PIECE("j > 50") "]", DOWN));
  assert_false(is_legal("sequence: [" PIECE("j <= 50") ", " PIECE("j >= 50") "]", DOWN));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(loop_orders),
                                     cmocka_unit_test(instances_left_unordered),
                                     cmocka_unit_test(parallel_loops), cmocka_unit_test(pieces),
                                     cmocka_unit_test(instances_lost_or_repeated)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
