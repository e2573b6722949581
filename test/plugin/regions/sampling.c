// Lengths, shares and localities come from the data, and follow it from one input to another.
// RUN: %build_recorder -DSAMPLES
// RUN: %ufc_clang -O2 -g %s %recorder %link_runtime -o %t -mllvm -pollyufc-transform=none
// RUN: %t | grep -E '^enter (sparse|guarded|cleared)' | FileCheck %s
// RUN: %ufc_clang -O3 -g -fopenmp %s %recorder %link_runtime -o %t
// RUN: env OMP_NUM_THREADS=2 %t | grep -E '^enter (sparse|guarded|cleared)' | FileCheck %s

enum { ROWS = 200000, LONGEST = 12 };
static int starts[2][ROWS + 1], columns[2][ROWS * LONGEST];
static double x[8 * ROWS], y[8 * ROWS];

__attribute__((noinline)) void sparse(int n, const int *start, const int *column) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = start[i]; k < start[i + 1]; k++)
      sum += x[column[k]];
    y[i] = sum;
  }
}

__attribute__((noinline)) void guarded(int n, const double *distance, double cutoff) {
#pragma omp parallel for schedule(dynamic, 4096)
  for (int i = 0; i < n; i++)
    if (distance[i] < cutoff)
      y[i] += 1 / distance[i];
}

__attribute__((noinline)) void cleared(int n, const int *start, int *column) {
#pragma omp parallel for firstprivate(start, column)
  for (int i = 0; i < n; i++)
    __builtin_memset(column + start[i], 0, (start[i + 1] - start[i]) * sizeof *column);
}

int main(void) {
  unsigned state = 1;
  for (int i = 0; i < ROWS; i++) {
    starts[0][i + 1] = 7 * (i + 1), starts[1][i + 1] = LONGEST * (i + 1);
    for (int k = 0; k < 7; k++)
      columns[0][7 * i + k] = i + k;
    for (int k = 0; k < LONGEST; k++)
      columns[1][LONGEST * i + k] = (int)((state = state * 1664525 + 1013904223) >> 8) % ROWS;
  }
  for (int i = 0; i < 8 * ROWS; i++)
    x[i] = 1 + (i >= 4 * ROWS);

  // A length counts in sixteenths. The band is remembered while the scattered matrix runs.
  // CHECK: enter sparse {{.*}}length0=112 {{.*}}locality0=[[BAND:[1-9][0-9]*]]
  // CHECK-NOT: locality0=[[BAND]]
  // CHECK: enter sparse {{.*}}length0=192
  // CHECK-NOT: locality0=[[BAND]]
  // CHECK: enter sparse {{.*}}length0=112 {{.*}}locality0=[[BAND]]
  sparse(ROWS, starts[0], columns[0]);
  sparse(ROWS, starts[1], columns[1]);
  sparse(ROWS, starts[0], columns[0]);

  // CHECK: enter guarded {{.*}}share0=[[ALL:[1-9][0-9]*]]{{$}}
  // CHECK-NOT: share0=[[ALL]]{{$}}
  // CHECK: enter guarded {{.*}}share0=[[ALL]]{{$}}
  guarded(4 * ROWS, x, 1.5);
  guarded(8 * ROWS, x, 1.5);
  guarded(8 * ROWS - 1, x + 1, 2.5);

  // A row of 12 integers is 6 words.
  // CHECK: enter cleared {{.*}}length0=96
  cleared(ROWS, starts[1], columns[1]);
}
