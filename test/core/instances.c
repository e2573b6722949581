// However a loop is reshaped, the instances of one trip are counted, and its set-up is left out.
// REQUIRES: plugin
// DEFINE: %{run} = %ufc_clang -O3 -march=haswell -mllvm -pollyufc-transform=none \
// DEFINE:   -mllvm -pollyufc-print-core=skylake -c %s -o %t.o
// RUN: %{run} 2>&1 | FileCheck %s
// RUN: %{run} -g -flto 2>&1 | FileCheck %s
// RUN: %{run} -g -flto=thin 2>&1 | FileCheck %s

// The scalar copy for overlapping arrays is not taken for the main one.
// CHECK-LABEL: in may_overlap on skylake
// CHECK-NEXT: vector loop of 16, span 16
// CHECK-SAME: then span 4, 1.0 times slower; then span 1, 4.0 times slower
void may_overlap(int n, double *a, const double *b) {
  for (int i = 0; i < n; i++)
    a[i] += b[i];
}

// The vector loop is unrolled in full, so the loop over rows is the innermost.
// CHECK-LABEL: in short_rows on skylake
// CHECK-NEXT: vector loop of {{64|128}}, span 64, max 64: 0.25 cycles
void short_rows(int n, double (*restrict a)[80], const double (*restrict b)[80]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 64; j++)
      a[i][j] += b[i][j];
}

// The division is paid for each row, not for each element.
// CHECK-LABEL: in scale_rows on skylake
// CHECK-DAG: vector loop of 16, {{.*}}: 0.25 cycles
// CHECK-DAG: scalar block of 1, {{.*}}: {{[3-9]}}.{{[0-9]+}} cycles
void scale_rows(int n, double (*restrict a)[n], double *restrict norms) {
  for (int i = 0; i < n; i++) {
    double scale = norms[i] = 1 / norms[i];
    for (int j = 0; j < n; j++)
      a[i][j] *= scale;
  }
}

// The vectoriser's version for rows of one element never runs.
// CHECK-LABEL: in columns on skylake
// CHECK-NEXT: scalar loop
void columns(long n, double *restrict a, const double *restrict b) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      a[i * n + j] += b[i];
}

// The gaps that a wide load reads are no instances.
// CHECK-LABEL: in every_other on skylake
// CHECK-NEXT: vector loop of 32, span 32
void every_other(int n, int *restrict a, const int *restrict b) {
#pragma clang loop vectorize_width(8) interleave_count(4)
  for (int i = 0; i < n; i++)
    a[i] += b[2 * i];
}

// The pivot lies in the row that is written, so the check before the vector loop always fails.
// CHECK-LABEL: in always_overlaps on skylake
// CHECK-NEXT: scalar loop
void always_overlaps(long n, float a[][4000]) {
  for (long k = 0; k < n; k++)
    for (long i = 0; i < n; i++)
      for (long j = 0; j < n; j++)
        a[i][j] += a[i][k] * a[k][j];
}

// The same check passes where the rows that are read lie below.
// CHECK-LABEL: in never_overlaps on skylake
// CHECK-NEXT: vector loop
void never_overlaps(long n, float a[][4000]) {
  for (long k = 0; k < n; k++)
    for (long i = 0; i < n; i++)
      for (long j = 0; j < n; j++)
        a[i][j] += a[n + i][k] * a[n + k][j];
}
