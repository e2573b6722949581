// Sizes and pointers that a nest reloads are read once, unless its stores reach them. No early load
// touches what the source would not have touched.
// RUN: %expect
// RUN: %tune 2>&1 | FileCheck %s && %same
// CHECK: schedule: {{interchanged|jammed|tiled|packed}}

#include <stddef.h>

struct matrix {
  unsigned rows, columns, *cells;
};

__attribute__((noinline)) void add(struct matrix *to, const struct matrix *from) {
  for (unsigned j = 0; j < to->columns; j++)
    for (unsigned i = 0; i < to->rows; i++)
      to->cells[i * to->columns + j] &= from->cells[i * from->columns + j];
}

void nest(int n, int m, unsigned *a, unsigned *b, unsigned *c) {
  struct matrix to = {n, m, a}, from = {n, m, b};
  add(&to, n > 0 && m > 0 ? &from : NULL);
  if (n < 40 || m < 40)
    return;
  // The matrix holds its own number of rows, which falls to 8 or 0 on the way.
  struct matrix *inside = (struct matrix *)(c + 2 * m * 4 + 6);
  for (int i = 0; i < n * m; i++)
    b[i] = i == 2 * m * 4 + 6 ? 8 : ~0U;
  *inside = (struct matrix){n, m, c};
  add(inside, &from);
  inside->cells = NULL;
}
