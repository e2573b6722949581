// No SCoP is built for sweeps that could not be fused or would not gain, nor for a halo.
// RUN: %ufc_clang -O3 -mllvm -pollyufc-machine=broadwell -Rpass=pollyufc -fno-caret-diagnostics \
// RUN:   -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=schedule:

#define EACH(n) for (int i = 0; i < (n); i++)

// CHECK: not-asked.c:[[@LINE+2]]:{{.*}}schedule: fused
void asked(int n, double *x, double *y, double *z) {
  EACH(n) y[i] += x[i];
  EACH(n) z[i] += y[i] * x[i];
}

void in_cache(double *x, double *y, double *z) {
  EACH(50000) y[i] += x[i];
  EACH(50000) z[i] += y[i] * x[i];
}

void unrelated(int n, double *w, double *x, double *y, double *z) {
  EACH(n) x[i] += w[i];
  EACH(n) z[i] += y[i];
}

void under_a_flag(int n, int flag, double *x, double *y, double *z) {
  if (flag)
    EACH(n) y[i] += x[i];
  EACH(n) z[i] += y[i] * x[i];
}

void backwards(int n, double *x, double *y, double *z) {
  EACH(n) y[i] += x[i];
  EACH(n) z[i] += y[n - 1 - i] * x[i];
}

void after_a_sum(int n, double *x, double *y) {
  double sum = 0;
  EACH(n) sum += y[i] += x[i];
  EACH(n) x[i] += y[i] * sum;
}

void busy(int n, double *x, double *y) {
  EACH(n) y[i] = 1 / (1 / (1 / (1 / x[i] + 1) + 2) + 3);
  EACH(n) x[i] = 1 / (1 / (1 / (1 / y[i] + 1) + 2) + 3);
}

void along_an_edge(int n, double *x, double *y, double (*a)[n]) {
  EACH(n) y[i] += x[i];
  EACH(n) x[i] += y[i];
  EACH(n) for (int j = 0; j < n; j++) a[i][j] *= 2;
}

void faces(int n, double (*u)[40][40][5]) {
  EACH(n) for (int j = 0; j < n; j++) u[i][j][0][0] += 1;
  EACH(n) for (int j = 0; j < n; j++) u[i][j][n][0] += 1;
}

void small_planes(int n, double (*u)[100][100], double (*v)[100][100]) {
  EACH(n) for (int j = 0; j < 100; j++) for (int k = 0; k < 100; k++) {
    v[i][j][k] = u[i][j][k] + u[i + 1][j][k] + u[i + 2][j][k];
  }
}

void halo(int low, int high, int depth, int pitch, double *a) {
  for (int j = low - depth; j <= high + depth; j++)
    for (int i = 1; i <= depth; i++)
      a[(1 - i) * pitch + j] = a[i * pitch + j];
}

void coefficients(int n, double *x, double (*a)[n], double (*b)[n]) {
  EACH(n) for (int j = 0; j < n; j++) a[i][j] = b[i][j] * x[j];
}

int omp_get_num_threads(void);

void sum_of_threads(int n, int *sums, int (*own)[n]) {
  int threads = omp_get_num_threads();
  EACH(n) for (int t = 0; t < threads; t++) sums[i] += own[t][i];
}

#define FOUR(loop) loop loop loop loop
void dozens(int n, double *x, double *y) { FOUR(FOUR(EACH(n) y[i] += x[i];)) }

#define ROWS(a, b)                                                                                 \
  EACH(n) { FOUR(for (int j = 0; j < n; j++)(a)[i][j] += (b)[i][j];) }
void many_inner_loops(int n, double (*x)[n], double (*y)[n]) { ROWS(y, x) ROWS(x, y) }

// A loop between two unknown bounds is long.
// CHECK: not-asked.c:[[@LINE+2]]:{{.*}}schedule: interchanged
void columns(int low, int high, int pitch, double *a, double *b) {
  for (int j = low; j < high; j++)
    for (int i = low; i < high; i++)
      a[i * pitch + j] += b[i * pitch + j];
}
