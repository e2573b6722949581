// Buffers stay within their limit, and a function that calls itself gets none.
// DEFINE: %{frames} = %tune -Rpass-analysis=prologepilog
// RUN: %{frames} 2>&1 | FileCheck %s --check-prefixes=LARGE,CHECK
// RUN: %{frames} -mllvm -pollyufc-buffer-bytes=0 2>&1 | FileCheck %s --check-prefixes=SMALL,CHECK
// LARGE: remark: {{[1-5][0-9][0-9][0-9][0-9][0-9]}} stack bytes in function 'once'
// SMALL: remark: {{[0-9]?[0-9]?[0-9]}} stack bytes in function 'once'
// CHECK: remark: {{[0-9]?[0-9]?[0-9]}} stack bytes in function 'again'

#define NORMALISE_COLUMNS                                                                          \
  for (int j = 0; j < n; j++) {                                                                    \
    double sum = 0;                                                                                \
    for (int i = 0; i < n; i++)                                                                    \
      sum += a[i][j];                                                                              \
    for (int i = 0; i < n; i++)                                                                    \
      a[i][j] /= sum;                                                                              \
  }

void once(int n, double a[n][n]) { NORMALISE_COLUMNS }

void again(int n, double a[n][n]) {
  if (n > 1)
    again(n - 1, a);
  NORMALISE_COLUMNS
}
