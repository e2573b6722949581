// New loops could become a memset, which the back end cannot make in this address space.
// RUN: %build_it -O2 -c -o %t.o 2>&1 | FileCheck %s
// CHECK: schedule: original; it accesses another address space
void column_sums(int n, float __seg_gs *out, float B[n][n]) {
  for (int j = 0; j < n; j++) {
    float sum = 0;
    for (int i = 0; i < n; i++)
      sum += B[i][j];
    out[j] = sum;
  }
}
