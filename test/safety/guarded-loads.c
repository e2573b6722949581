// No test before a nest reads through a pointer that the nest leaves alone.
// RUN: %build_it -O2 %link_runtime -o %t 2>&1 | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=RESULT
#include <stdio.h>
enum { N = 200, FLAGS = 1000 };

__attribute__((noinline)) void scaled(int n, double **c, double **a, double **d, double beta) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}schedule: original
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      if (beta != 0)
        c[i][j] = beta * d[i][j];
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * a[k][j];
    }
}

__attribute__((noinline)) void sparse(int n, double **c, double **a, double **b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        if (a[i][k] < 0)
          c[i][j] += a[i][k] * b[k][j];
}

/* Its branch leads only to rows that it reads anyway. */
__attribute__((noinline)) void clipped(int n, double **c, double **a, double **b) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}schedule: {{[a-z]+}}; predicted
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        if (c[i][j] < a[i][k] * b[k][j])
          c[i][j] = a[i][k] * b[k][j];
}

/* The guard is what an inner loop ends with, not what it starts with. */
__attribute__((noinline)) void flagged(int n, const int *flags, const long *place, double *c,
                                       const double *a) {
  for (int i = 0; i < n; i++) {
    int any = 0;
    for (int j = 0; j < FLAGS; j++)
      any |= flags[i * FLAGS + j];
    if (!any)
      c[i * n] += a[*place];
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * a[k * n + j];
  }
}

/* A loop that is too long to be rotated stores the pointer, behind its exit. */
__attribute__((noinline)) void filled(long n, long **table, long **slot, long *given, double *c,
                                      const double *a) {
  for (long i = 0; i < n; i++) {
    for (long j = 0;; j += 3) {
      double x = c[i * n + j];
      x = ((((x / 3 + x) / 5 + x) / 7 + x) / 9 + x) / 11 + x;
      c[i * n + j] = ((((x / 3 + x) / 5 + x) / 7 + x) / 9 + x) / 11 + x;
      if (j + 3 < n)
        table[j] = given;
      else
        break;
    }
    const double *b = a + **slot;
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
  }
}

static double a[N * N], c[N * N];
static int flags[N * FLAGS];

static void show(void) {
  double sum = 0;
  for (int i = 0; i < N * N; i++)
    sum += c[i], c[i] = 0;
  printf("%.0f\n", sum);
}

int main(int argc, char **argv) {
  double *a_rows[N], *c_rows[N];
  for (int i = 0; i < N * N; i++)
    a[i] = 1;
  for (int i = 0; i < N; i++)
    a_rows[i] = a + i * N, c_rows[i] = c + i * N, flags[i * FLAGS + 5] = 1;
  // RESULT: {{^}}8000000{{$}}
  scaled(N * argc, c_rows, a_rows, NULL, 0), show();
  // RESULT-NEXT: {{^}}0{{$}}
  sparse(N * argc, c_rows, a_rows, NULL), show();
  // RESULT-NEXT: {{^}}40000{{$}}
  clipped(N * argc, c_rows, a_rows, a_rows), show();
  // RESULT-NEXT: {{^}}8000000{{$}}
  flagged(N * argc, flags, NULL, c, a), show();
  long *table[N] = {NULL}, zero = 0;
  // RESULT-NEXT: {{^}}8000000{{$}}
  filled(N * argc, table, table + 3 * argc, &zero, c, a), show();
}
