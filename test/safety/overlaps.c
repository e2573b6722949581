// Arrays are tested for overlap over all that any statement accesses, under whatever name.
// RUN: %build_it -O2 %link_runtime -o %t 2>&1 | FileCheck %s
// RUN: clang -O0 %s -o %t.stock && %t.stock > %t.expected && %t | diff %t.expected -
#include <stdio.h>
enum { N = 300, ALL = 4 * N * N };
typedef double row[N];

// The later use of the pointer covers only the first rows.
__attribute__((noinline)) void one_pointer(int n, int m, row *a, row *b) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}schedule: {{interchanged|tiled}}
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      b[i][j] = a[i][j] + 1;
      if (i < m)
        a[i][j] = 0;
    }
}

// a and b are never used together, but each is with c.
__attribute__((noinline)) void either(int n, int first, row *a, row *b, row *c) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}schedule: {{interchanged|tiled}}
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      if (first > 0)
        a[i][j] = 1;
      else
        b[i][j] += 2;
      c[i][j] *= 3;
    }
}

double grid[ALL / N][N];
extern double same_grid[ALL / N][N] __attribute__((alias("grid")));

// Within one iteration, the two never meet.
__attribute__((noinline)) void two_names(int n) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}schedule: {{interchanged|tiled}}
  for (int j = 0; j < n - 1; j++)
    for (int i = 1; i < n; i++)
      grid[i][j] = same_grid[i - 1][j + 1] + 1;
}

static void print_and_refill(double *memory) {
  double sum = 0;
  for (int i = 0; i < ALL; i++) {
    sum += memory[i] * (i % 17);
    memory[i] = i % 13;
  }
  printf("%.0f\n", sum);
}

int main(void) {
  double *memory = (double *)grid;
  print_and_refill(memory);
  one_pointer(N, 5, grid, (row *)(memory + 10 * N - 1));
  print_and_refill(memory);
  either(N, 0, grid + 3 * N, grid, (row *)(memory + N - 1));
  print_and_refill(memory);
  two_names(N);
  print_and_refill(memory);
}
