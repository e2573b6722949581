// Counted quotas end this compile, not the limit of CPU time, and the nest stays in the model.
// RUN: timeout 120 %build_it -O3 -c -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not="limit of CPU" --implicit-check-not=failed
// CHECK: remark: region
void f(int n, double A[n][n], double B[n][n], int o0, int o1, int o2, int o3, int o4, int o5,
       int o6, int o7, int o8, int o9, int o10, int o11) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      if (i + 0 * j != o0 && i + 1 * j != o1 && i + 2 * j != o2 && i + 3 * j != o3 &&
          i + 4 * j != o4 && i + 5 * j != o5 && i + 6 * j != o6 && i + 7 * j != o7 &&
          i + 8 * j != o8 && i + 9 * j != o9 && i + 10 * j != o10 && i + 11 * j != o11)
        A[i][j] += B[i][j];
}
