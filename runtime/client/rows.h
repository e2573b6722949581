/* The test before a rescheduled nest that reaches rows through tables of pointers. Its schedule
 * takes each table for one array of two dimensions. */
#ifndef POLLYUFC_CLIENT_ROWS_H
#define POLLYUFC_CLIENT_ROWS_H

#include <stdint.h>

enum pollyufc_rows_kind {
  POLLYUFC_ROWS_READ,
  POLLYUFC_ROWS_WRITTEN,
  /* `offset` bytes after each entry lies a pointer that must be `bytes` further than the entry. */
  POLLYUFC_ROWS_OF_ONE_LENGTH,
};

/* `bytes` bytes from `offset` on, in each of `count` rows. The pointers to them lie `step` bytes
 * apart, from `table` on. With a `step` of 0, `table` is itself the only row. */
struct pollyufc_rows {
  int64_t kind;
  const char *table;
  int64_t step, count, offset, bytes;
};

/* Returns 1 if the lengths are as claimed, and no written row overlaps another row or a table. Two
 * arrays without tables are not compared. Returns 0 also where the test would cost too much beside
 * a nest of `iterations`. */
uint32_t pollyufc_rows_are_apart(const struct pollyufc_rows *arrays, uint32_t count,
                                 int64_t iterations);

#endif
