/* Runs the irregular loop that is named, once, from cold caches. */
#include "irregular.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind/callgrind.h>

enum { ROWS = 200000, SIDE = 72, CELLS = SIDE * SIDE * SIDE, KEYS = 2000000 };
enum { NODES = (SIDE + 1) * (SIDE + 1) * (SIDE + 1) };

static int draw(int count) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (int)(state >> 33) % count;
}

static void *take(size_t count, size_t item_bytes) {
  void *items = calloc(count, item_bytes);
  if (!items)
    abort();
  return items;
}

static double *doubles(size_t count) { return take(count, sizeof(double)); }

/* Callgrind counts from the last call on, and starts with empty caches. */
static void flush(void) {
  CALLGRIND_STOP_INSTRUMENTATION;
  CALLGRIND_START_INSTRUMENTATION;
  CALLGRIND_ZERO_STATS;
}

/* Rows have `least` to `most` columns, within `band` of the diagonal. */
static void run_matrix(int least, int most, int band) {
  struct matrix matrix = {ROWS, take(ROWS + 1, sizeof(int)), take((size_t)ROWS * most, sizeof(int)),
                          doubles((size_t)ROWS * most)};
  for (int i = 0; i < ROWS; i++) {
    matrix.starts[i + 1] = matrix.starts[i] + least + draw(most - least + 1);
    for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; k++)
      matrix.columns[k] = band < ROWS ? i + draw(band) : draw(ROWS);
  }
  flush();
  multiply(&matrix, doubles(2 * ROWS), doubles(ROWS));
}

static int *make_corners(void) {
  int *corners = take(CELLS, 8 * sizeof(int));
  for (int cell = 0; cell < CELLS; cell++)
    for (int k = 0; k < 8; k++) {
      int plane = cell / SIDE / SIDE + k / 4, row = cell / SIDE % SIDE + k / 2 % 2;
      corners[8 * cell + k] = (plane * (SIDE + 1) + row) * (SIDE + 1) + cell % SIDE + k % 2;
    }
  flush();
  return corners;
}

static int *make_keys(int count, int range) {
  int *keys = take(count, sizeof *keys);
  for (int i = 0; i < count; i++)
    keys[i] = draw(range);
  flush();
  return keys;
}

static double **make_rows(int count, int length) {
  double **rows = take(count, sizeof *rows);
  for (int i = 0; i < count; i++)
    rows[i] = doubles(length);
  flush();
  return rows;
}

static void banded(void) { run_matrix(9, 9, 400); }
static void wide_band(void) { run_matrix(9, 9, 30000); }
static void scattered(void) { run_matrix(9, 9, ROWS); }
static void ragged(void) { run_matrix(0, 21, 2000); }
static void mesh(void) {
  sum_corners(CELLS, make_corners(), doubles(NODES), doubles(NODES), doubles(CELLS));
}
static void mesh_scatter(void) {
  push_corners(CELLS, make_corners(), doubles(CELLS), doubles(NODES));
}
static void helper(void) {
  measure_cells(CELLS, make_corners(), doubles(NODES), doubles(NODES), doubles(CELLS));
}
static void long_rows(void) {
  smooth_rows(1000, 1000, make_rows(1000, 1000), make_rows(1000, 1000));
}
static void short_rows(void) { smooth_rows(50000, 20, make_rows(50000, 20), make_rows(50000, 20)); }
static void few_bins(void) { count_keys(KEYS, make_keys(KEYS, 1000), take(1000, sizeof(int))); }
static void many_bins(void) {
  count_keys(KEYS, make_keys(KEYS, 150000), take(150000, sizeof(int)));
}
static void picked_rows(void) {
  combine_rows(50000, 50, make_keys(50000, 20000), doubles(1000000), doubles(50000));
}
static void guarded(void) { copy_chosen(KEYS, make_keys(KEYS, 10), doubles(KEYS), doubles(KEYS)); }

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } loops[] = {{"banded", banded},     {"wide-band", wide_band}, {"scattered", scattered},
               {"ragged", ragged},     {"mesh", mesh},           {"mesh-scatter", mesh_scatter},
               {"helper", helper},     {"long-rows", long_rows}, {"short-rows", short_rows},
               {"few-bins", few_bins}, {"many-bins", many_bins}, {"picked-rows", picked_rows},
               {"guarded", guarded}};
  for (unsigned i = 0; argc == 2 && i < sizeof loops / sizeof *loops; i++)
    if (strcmp(argv[1], loops[i].name) == 0) {
      loops[i].run();
      return 0;
    }
  return 2;
}
