/* Rows lie anywhere, so the written ones are sorted and all others looked up among them. This may
 * run inside malloc or on a small stack: a table that is not in order is sorted block by block. */
#include "client/rows.h"

#include <stdbool.h>
#include <string.h>

enum {
  BLOCK_ROWS = 256,
  /* A look at a row takes a few nanoseconds, and an iteration about one. */
  ITERATIONS_FOR_EACH_LOOK = 96,
};

static uintptr_t read_pointer(const char *place) {
  uintptr_t pointer;
  memcpy(&pointer, place, sizeof pointer);
  return pointer;
}

static uintptr_t start_of(const struct pollyufc_rows *rows, int64_t row) {
  return (rows->step ? read_pointer(rows->table + row * rows->step) : (uintptr_t)rows->table) +
         rows->offset;
}

static struct pollyufc_rows part_of(struct pollyufc_rows rows, int64_t first, int64_t most) {
  rows.table += first * rows.step;
  rows.count = rows.count - first < most ? rows.count - first : most;
  return rows;
}

static bool ascends_apart(const struct pollyufc_rows *rows) {
  for (int64_t row = 1; row < rows->count; row++)
    if (start_of(rows, row) < start_of(rows, row - 1) + rows->bytes)
      return false;
  return true;
}

/* Whether some of `sorted` lies in [start, start + bytes). */
static bool overlaps(const struct pollyufc_rows *sorted, uintptr_t start, int64_t bytes) {
  if (start + bytes <= start_of(sorted, 0) ||
      start >= start_of(sorted, sorted->count - 1) + sorted->bytes)
    return false;
  int64_t last_before_end = 0;
  for (int64_t left = sorted->count; left > 1; left -= left / 2)
    last_before_end += start_of(sorted, last_before_end + left / 2) < start + bytes ? left / 2 : 0;
  return start_of(sorted, last_before_end) + sorted->bytes > start;
}

static bool overlaps_rows(const struct pollyufc_rows *sorted, const struct pollyufc_rows *rows) {
  for (int64_t row = 0; row < rows->count; row++)
    if (overlaps(sorted, start_of(rows, row), rows->bytes))
      return true;
  return false;
}

static bool overlaps_table(const struct pollyufc_rows *sorted, const struct pollyufc_rows *rows) {
  int64_t end = rows->kind == POLLYUFC_ROWS_OF_ONE_LENGTH ? rows->offset : 0;
  return overlaps(sorted, (uintptr_t)rows->table + (end < 0 ? end : 0),
                  (rows->count - 1) * rows->step + (end < 0 ? -end : end) + sizeof(void *));
}

static bool have_one_length(const struct pollyufc_rows *rows) {
  for (int64_t row = 0; row < rows->count; row++) {
    const char *entry = rows->table + row * rows->step;
    if (read_pointer(entry + rows->offset) - read_pointer(entry) != (uintptr_t)rows->bytes)
      return false;
  }
  return true;
}

struct test {
  const struct pollyufc_rows *arrays;
  uint32_t count;
  int64_t rows, looks_left;
};

/* `sorted` holds rows of `written`, which is left out. */
static bool is_apart_from_others(const struct test *test, const struct pollyufc_rows *written,
                                 const struct pollyufc_rows *sorted) {
  for (const struct pollyufc_rows *other = test->arrays; other < test->arrays + test->count;
       other++) {
    if (other->step && overlaps_table(sorted, other))
      return false;
    if (other != written && other->kind != POLLYUFC_ROWS_OF_ONE_LENGTH &&
        (written->step || other->step) && overlaps_rows(sorted, other))
      return false;
  }
  return true;
}

/* Shell's sort, with Ciura's gaps. qsort may call malloc. */
static void sort(uintptr_t *pointers, int64_t count) {
  static const int64_t gaps[] = {57, 23, 10, 4, 1};
  for (size_t g = 0; g < sizeof gaps / sizeof *gaps; g++)
    for (int64_t next = gaps[g]; next < count; next++) {
      uintptr_t moved = pointers[next];
      int64_t place = next;
      for (; place >= gaps[g] && pointers[place - gaps[g]] > moved; place -= gaps[g])
        pointers[place] = pointers[place - gaps[g]];
      pointers[place] = moved;
    }
}

static bool are_blocks_apart(const struct test *test, const struct pollyufc_rows *written) {
  uintptr_t pointers[BLOCK_ROWS];
  for (int64_t first = 0; first < written->count; first += BLOCK_ROWS) {
    struct pollyufc_rows block = part_of(*written, first, BLOCK_ROWS);
    struct pollyufc_rows later = part_of(*written, first + block.count, INT64_MAX);
    for (int64_t row = 0; row < block.count; row++)
      pointers[row] = read_pointer(block.table + row * block.step);
    sort(pointers, block.count);
    block.table = (const char *)pointers;
    block.step = sizeof *pointers;
    if (!ascends_apart(&block) || overlaps_rows(&block, &later) ||
        !is_apart_from_others(test, written, &block))
      return false;
  }
  return true;
}

static bool is_apart(struct test *test, const struct pollyufc_rows *written) {
  struct pollyufc_rows reversed = part_of(*written, written->count - 1, 1);
  reversed.step = -written->step;
  reversed.count = written->count;
  if (ascends_apart(written))
    return is_apart_from_others(test, written, written);
  if (ascends_apart(&reversed))
    return is_apart_from_others(test, written, &reversed);
  test->looks_left -= (written->count / BLOCK_ROWS + 1) * test->rows;
  return test->looks_left >= 0 && are_blocks_apart(test, written);
}

__attribute__((visibility("default"))) uint32_t
pollyufc_rows_are_apart(const struct pollyufc_rows *arrays, uint32_t count, int64_t iterations) {
  struct test test = {arrays, count, 0, iterations / ITERATIONS_FOR_EACH_LOOK};
  for (uint32_t a = 0; a < count; a++)
    test.rows += arrays[a].count;
  for (uint32_t a = 0; a < count; a++)
    test.looks_left -= arrays[a].kind == POLLYUFC_ROWS_WRITTEN ? test.rows : 0;
  if (test.looks_left < 0)
    return 0;
  for (uint32_t a = 0; a < count; a++)
    if ((arrays[a].kind == POLLYUFC_ROWS_WRITTEN && !is_apart(&test, &arrays[a])) ||
        (arrays[a].kind == POLLYUFC_ROWS_OF_ONE_LENGTH && !have_one_length(&arrays[a])))
      return 0;
  return 1;
}
