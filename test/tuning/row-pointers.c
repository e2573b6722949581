// Rows behind pointers get new loops in any order, unless written rows meet or lengths differ.
// RUN: %expect
// RUN: %tune 2>&1 | FileCheck %s
// RUN: clang %t.o %S/Inputs/driver.c %link_runtime -Wl,--wrap=pollyufc_rows_are_apart \
// RUN:   %S/Inputs/row_verdicts.c -o %t && %t 2> %t.verdicts | diff %t.expected -
// RUN: FileCheck %s --check-prefix=APART < %t.verdicts
// CHECK: schedule: {{tiled|packed|jammed}}

// For each size that is large enough: in order, shuffled, a row of b twice; then a row of c twice,
// overlapping rows of c, and a shorter row.
// APART: 111000111000

struct row {
  double *start, *end, *limit;
};

__attribute__((noinline)) void product(int n, struct row *c, double **a, double **b) {
  for (int i = 0; i < n; i++)
    for (long j = 0; j < c[i].end - c[i].start; j++)
      for (int k = 0; k < n; k++)
        c[i].start[j] += a[i][k] * b[k][j];
}

void nest(int n, int m, double *a, double *b, double *c) {
  static double *left[300], *right[300];
  static struct row result[300];
#pragma nounroll
  for (int form = 0; form < 6 && n > 1; form++) {
#pragma nounroll
    for (int i = 0; i < n; i++) {
      double *row = c + (form == 1 ? i * 307 % n : i) * m;
      left[i] = a + i * n;
      right[i] = b + (form == 2 ? i / 2 : i) * m;
      if (i == n - 1)
        row -= form == 3 ? i * m : form == 4;
      result[i] = (struct row){row, row + m - (form == 5 && i == n - 1 && m > 0)};
    }
    product(n, result, left, right);
  }
}
