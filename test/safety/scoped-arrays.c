// New code starts no lifetime, so an array that a nest declares must live all through the function.
// Otherwise it would share its place in the frame with others.
// RUN: %build_it -O2 -S -emit-llvm -o %t.ll 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=IR < %t.ll

// IR:     define {{.*}} @rows(
// IR:     alloca [64 x double]
// IR-NOT: call void @llvm.lifetime
void rows(int n, int m, double **a, double **b, double **c) {
  // CHECK: :[[@LINE+1]]:{{.*}}schedule: {{interchanged|jammed}}
  for (int i = 0; i < n; i++) {
    double sums[64];
    for (int j = 0; j < m; j++) {
      sums[j] = 1;
      for (int k = 0; k < n; k++)
        sums[j] += a[i][k] * b[k][j];
    }
    for (int j = 0; j < m; j++)
      c[i][j] = sums[j] * 2;
  }
}
