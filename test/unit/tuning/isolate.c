/* Complete tiles, against a count of the points in each tile. */
#include "tuning/isolate.h"

#include <isl/val.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { TILE_POINTS = 4 * 3, TILES = 10 };

static __isl_give isl_set *only_tile(__isl_take isl_set *tiles, int row, int column) {
  return isl_set_fix_si(isl_set_fix_si(tiles, isl_dim_set, 0, row), isl_dim_set, 1, column);
}

static __isl_give isl_set *at_size(__isl_take isl_set *set, int size) {
  return isl_set_project_out_all_params(isl_set_fix_si(set, isl_dim_param, 0, size));
}

/* Returns the number of complete tiles. */
static int check_size(isl_set *domain, isl_map *tile, isl_set *complete, int size) {
  int total = 0;
  for (int place = 0; place < TILES * TILES; place++) {
    int row = place / TILES, column = place % TILES;
    isl_set *points = only_tile(isl_map_range(isl_map_copy(tile)), row, column);
    points = isl_set_apply(points, isl_map_reverse(isl_map_copy(tile)));
    points = at_size(isl_set_intersect(points, isl_set_copy(domain)), size);
    isl_set *claimed = at_size(only_tile(isl_set_copy(complete), row, column), size);
    isl_val *count = isl_set_count_val(points);
    bool is_complete = isl_val_get_num_si(count) == TILE_POINTS;
    assert_int_equal(isl_set_is_empty(claimed), !is_complete);
    total += is_complete;
    isl_val_free(count);
    isl_set_free(claimed);
    isl_set_free(points);
  }
  return total;
}

static void check(const char *domain_text, const char *tile_text, int complete_at_12) {
  isl_ctx *ctx = isl_ctx_alloc();
  isl_set *domain = isl_set_read_from_str(ctx, domain_text);
  isl_map *tile = isl_map_read_from_str(ctx, tile_text);
  isl_set *complete = pollyufc_complete_tiles(isl_set_copy(domain), isl_map_copy(tile));
  assert_int_equal(check_size(domain, tile, complete, 2), 0);
  assert_int_equal(check_size(domain, tile, complete, 12), complete_at_12);
  assert_true(check_size(domain, tile, complete, 14) >= complete_at_12);
  isl_set_free(complete);
  isl_map_free(tile);
  isl_set_free(domain);
  isl_ctx_free(ctx);
}

static const char SQUARE[] = "[n] -> { S[i, j] : 0 <= i, j < n }";
static const char BOXES[] = "{ S[i, j] -> [floor(i / 4), floor(j / 3)] }";

static void rectangle(void **state) {
  (void)state;
  check(SQUARE, BOXES, 3 * 4);
}

static void triangle(void **state) {
  (void)state;
  check("[n] -> { S[i, j] : 0 <= j <= i < n }", BOXES, 0 + 1 + 3);
}

static void skewed(void **state) {
  (void)state;
  check(SQUARE, "{ S[i, j] -> [floor(i / 4), floor((i + j) / 3)] }", 3 + 2 + 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(rectangle), cmocka_unit_test(triangle),
                                     cmocka_unit_test(skewed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
