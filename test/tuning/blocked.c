// A nest that the user has blocked is priced at a large size, and keeps its blocks.
// RUN: %expect
// RUN: %tune -mllvm -pollyufc-params=arg0=1000,arg1=1000 -mllvm -pollyufc-caches=32K:8,1M:16 \
// RUN:   -mllvm -pollyufc-report=%t.json 2>&1 | FileCheck %s && %same
// RUN: %regions dram_bytes | FileCheck %s --check-prefix=TRAFFIC
// CHECK: schedule: packed;{{.*}}; compared at run-time sizes of up to 1400

// With the blocks, c is fetched 16 times and the total is under 1 GB. Without them it is 2 GB or
// more.
// TRAFFIC: nest dram_bytes={{[0-9]{9}$}}

#define END(start, size) ((start) + 64 < (size) ? (start) + 64 : (size))

void nest(int n, int m, double a[n][m], double b[n][n], double c[n][m]) {
  for (int top = 0; top < n; top += 64)
    for (int first = 0; first < n; first += 64)
      for (int left = 0; left < m; left += 64)
        for (int i = top; i < END(top, n); i++)
          for (int k = first; k < END(first, n); k++)
            for (int j = left; j < END(left, m); j++)
              a[i][j] += b[i][k] * c[k][j];
}
