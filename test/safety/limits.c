// A nest that passes a limit keeps its code and its place in the model, and its remark says why.
// RUN: %build_it -O3 -mllvm -pollyufc-time-limit=0.002 -c -o %t.o 2>&1 | FileCheck %s --check-prefix=TIME
// RUN: %build_it -O3 -DMANY -c -o %t.o 2>&1 | FileCheck %s --check-prefix=MANY
// RUN: not %build_it -O3 -mllvm -pollyufc-time-limit=0 -c -o %t.o 2>&1 | FileCheck %s --check-prefix=BAD
// TIME: remark: region: {{.*}}schedule: original; Polly passed its limit of CPU time
// MANY-COUNT-16: remark: region: {{.*}}schedule: interchanged
// MANY-COUNT-2: remark: region: {{.*}}schedule: original; its function or its file has more nests
// BAD: -pollyufc-time-limit: '0' is not a number of seconds from 0.001 to 300

#ifdef MANY
void between(void);
#define NEST                                                                                       \
  between();                                                                                       \
  for (int j = 0; j < 999; j++)                                                                    \
    for (int i = 0; i < 999; i++)                                                                  \
      a[i][j] += 1;
#define THREE(code) code code code

void many(double a[999][999]) { THREE(THREE(NEST NEST)) }
#else
void product(int n, double c[restrict n][n], double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[j][k];
}
#endif
