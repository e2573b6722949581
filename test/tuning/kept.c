// A nest keeps its order where nothing is gained, and says why where the search was cut short.
// RUN: %tune -mllvm -pollyufc-report=%t.json 2>&1 | FileCheck %s
// RUN: %regions schedule.chosen schedule.candidates | FileCheck %s --check-prefix=REPORT
// RUN: %tune -mllvm -pollyufc-tuning-quota=50 2>&1 | FileCheck %s --check-prefix=QUOTA
// RUN: %tune -mllvm -pollyufc-ast-quota=50 2>&1 | FileCheck %s --check-prefix=AST

// Polly is not even asked.
// CHECK: kept.c:[[@LINE+3]]:{{[^;]*}}; -pollyufc-params={{[^;]*$}}
// REPORT: rows schedule.chosen="original" schedule.candidates=[]
void rows(int n, double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] += b[i][j];
}

// CHECK: kept.c:[[@LINE+5]]:{{.*}}schedule: interchanged; predicted: original
// QUOTA: kept.c:[[@LINE+4]]:{{.*}}schedule: original; the search ran out of its quota
// AST: kept.c:[[@LINE+3]]:{{.*}}schedule: original;{{.*}} generating its new loops ran out of
// REPORT: columns schedule.chosen="interchanged" schedule.candidates=[{"name": "original"
void columns(int n, double a[n][n], double b[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      a[i][j] += b[i][j];
}
