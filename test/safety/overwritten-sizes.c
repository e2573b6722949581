// A nest that changes one of its own sizes runs with the size that it stored.
// RUN: %build_it -O2 %link_runtime -o %t 2>&1 | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=RESULT
#include <stdio.h>
enum { N = 200 };

__attribute__((noinline)) void by_index(int n, int *sizes, int which, double *c, const double *a) {
  // CHECK: :[[@LINE+1]]:{{.*}}schedule: {{jammed|tiled|packed}}
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < sizes[0]; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * a[k * n + j];
    sizes[which] = n - i - 1;
  }
}

struct text {
  char *begin, *end;
};

__attribute__((noinline)) void by_end(int n, struct text *t, char *s, double *c, const double *a) {
  for (int i = 0; i < n; i++) {
    t->end = s + n - i;
    s[i] = 0;
    for (long j = 0; j < t->end - t->begin; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * a[k * n + j];
  }
}

static double a[N * N], c[N * N];

static void show(void) {
  double sum = 0;
  for (int i = 0; i < N * N; i++)
    sum += c[i], c[i] = 0;
  printf("%.0f\n", sum);
}

int main(int argc, char **argv) {
  int sizes[] = {N, N};
  char s[N];
  for (int i = 0; i < N * N; i++)
    a[i] = 1;
  // RESULT: {{^}}8000000{{$}}
  by_index(N * argc, sizes, 1, c, a), show();
  // RESULT-NEXT: {{^}}4020000{{$}}
  by_index(N * argc, sizes, 0, c, a), show();
  // RESULT-NEXT: {{^}}4020000{{$}}
  by_end(N * argc, &(struct text){s, s + N}, s, c, a), show();
}
