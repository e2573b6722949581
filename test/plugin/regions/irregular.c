// Nests whose addresses, lengths or conditions depend on data are whole regions, and estimates.
// RUN: %ufc_clang -O3 -g -c %s -o %t.o %report -mllvm -pollyufc-transform=none \
// RUN:   -mllvm -pollyufc-params=n=2000,steps=10,length0=50 -fverify-intermediate-code \
// RUN:   -Rpass=pollyufc 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %regions flops estimate | FileCheck %s

// REMARK: irregular.c:[[@LINE+3]]:3: remark: region: {{.*}}; an estimate, as the work depends on data
// CHECK: gather flops=2000 estimate=true
void gather(int n, double *y, const double *x, const int *map) {
  for (int i = 0; i < n; i++)
    y[i] = 2 * x[map[i]];
}

// CHECK-NEXT: histogram flops=2000 estimate=true
void histogram(int n, const int *keys, double *bins) {
  for (int i = 0; i < n; i++)
    bins[keys[i] % n] += 1;
}

// CHECK-NEXT: sparse flops=200000 estimate=true
void sparse(int n, const int *start, const int *column, const double *value, const double *x,
            double *y) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = start[i]; k < start[i + 1]; k++)
      sum += value[k] * x[column[k]];
    y[i] = sum;
  }
}

// CHECK-NEXT: ragged flops=100000 estimate=true
void ragged(int n, const int *length, double **rows) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < length[i]; k++)
      rows[i][k] *= 3;
}

// CHECK-NEXT: row_pointers flops=4000000 estimate=true
void row_pointers(int n, double **to, double **from) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      to[i][j] = from[i][j] + from[i + 1][j];
}

// CHECK-NEXT: swapping flops=20000 estimate=true
void swapping(int steps, int n, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      v[i] = u[i] + u[i + 2];
    double *w = u;
    u = v, v = w;
  }
}

// A choice among clamped neighbours is still a stream, and so is no estimate.
// CHECK-NEXT: upwind flops=2000 estimate=false
void upwind(int n, double *restrict flux, const double *speed, const double *q) {
  for (int i = 0; i < n; i++)
    flux[i] = 2 * q[speed[i] > 0 ? i - 2 : i + 1 < n - 2 ? i + 1 : n - 2];
}

// Until it is sampled, a test passes half the time.
// CHECK-NEXT: guarded flops=2000 estimate=true
void guarded(int n, const double *distance, double *force) {
  for (int i = 0; i < n; i++)
    if (distance[i] < 1)
      force[i] += 1 / distance[i];
}

// CHECK-NEXT: compact flops=1000 estimate=true
int compact(int n, const double *from, double *to) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (from[i] > 0)
      to[count++] = 3 * from[i];
  return count;
}

// CHECK-NEXT: tally flops=0 estimate=true
void tally(int n, const int *keys, _Atomic int *bins) {
  for (int i = 0; i < n; i++)
    bins[keys[i]]++;
}

struct cell {
  double mass;
  struct cell *next;
};

// CHECK-NEXT: chains flops=100000 estimate=true
double chains(int n, struct cell **heads) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    for (struct cell *cell = heads[i]; cell; cell = cell->next)
      sum += cell->mass;
  return sum;
}

// CHECK-NEXT: doubling flops=1000000 estimate=true
void doubling(int steps, int n, double *x) {
  for (int t = 0; t < n; t++)
    for (int pass = 0, width = 1; pass < steps; pass++, width *= 2)
      for (int i = 0; i < width; i++)
        x[i + width] += x[i];
}

// CHECK-NEXT: cleared_rows flops=2000 estimate=true
void cleared_rows(int n, const int *start, double *restrict value, double *restrict diagonal) {
  for (int i = 0; i < n; i++) {
    for (int k = start[i]; k < start[i + 1]; k++)
      value[k] = 0;
    diagonal[i] *= 3;
  }
}

// The stores may reach the indices, so no inner length can be sampled. Each is guessed as 16.
// CHECK-NEXT: sparse_product flops=25600000 estimate=true
void sparse_product(int n, const int *start, const int *column, int *marks, double *sums) {
  for (int i = 0; i < n; i++)
    for (int a = start[i], last = start[i + 1]; a < last; a++)
      for (int b = start[column[a]], end = start[column[a] + 1]; b < end; b++)
        for (int c = start[column[b]], stop = start[column[b] + 1]; c < stop; c++)
          marks[column[c]] = i, sums[c] += 1;
}

// The stores may reach both bounds, so LLVM loads them again after each inner loop.
// CHECK-NEXT: pairs flops=1600000 estimate=true
void pairs(int n, const int *count, int *marks, double *sums) {
  for (int i = 0; i < n; i++)
    for (int a = 0; a < count[i]; a++)
      for (int b = 0; b < count[i]; b++) {
        if (marks[b] < 0)
          __builtin_abort();
        marks[b] = a, sums[a] += 1;
      }
}

// A solver mostly stops long before its limit, so each sweep counts by itself.
// CHECK-NEXT: solver flops=4000 estimate=false
void solver(int steps, int n, double *x) {
  double residual = 1;
  for (int t = 0; t < steps && residual > 1e-9; t++) {
    residual = 0;
    for (int i = 0; i < n; i++)
      residual += x[i] *= 0.5;
  }
}

// The lengths of a list of grids are no sample of one another, so each grid is a run of its own.
// CHECK-NEXT: grids flops={{.*}} estimate=false
// CHECK-NEXT: solver skipped: trip-count
// CHECK-NEXT: grids skipped: bound
// CHECK-NEXT: end
void grids(int steps, const int *sides, double **cells) {
  for (int g = 0; g < steps; g++) {
    int n = sides[g];
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        cells[g][i * n + j] *= 3;
  }
}
