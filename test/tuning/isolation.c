// Each level of tiles has its own option, which adds code and changes no result.
// RUN: %expect
// DEFINE: %{first} = never
// DEFINE: %{second} = never
// DEFINE: %{register} = never
// DEFINE: %{check} = %tune -mllvm -pollyufc-schedule=tiled-twice \
// DEFINE:   -mllvm -pollyufc-isolate-first-level=%{first} \
// DEFINE:   -mllvm -pollyufc-isolate-second-level=%{second} \
// DEFINE:   -mllvm -pollyufc-isolate-register-level=%{register} 2>&1 | FileCheck %s && %same
// DEFINE: %{grew} = test $(wc -c < %t.o) -gt $(wc -c < %t.plain.o)
// RUN: %{check} && cp %t.o %t.plain.o
// REDEFINE: %{first} = always
// RUN: %{check} && %{grew}
// REDEFINE: %{first} = never
// REDEFINE: %{second} = always
// RUN: %{check} && %{grew}
// REDEFINE: %{second} = never
// REDEFINE: %{register} = always
// RUN: %{check} && %{grew}
// CHECK: schedule: tiled-twice

void nest(int n, int m, double a[n][m], double b[n][n], double c[n][m]) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k <= i; k++)
      for (int j = 0; j < m; j++)
        a[i][j] += b[i][k] * c[k][j];
}
