// Each hint fits its nest, and the nest is modelled once the hint is followed.
// DEFINE: %{compile} = %ufc_clang -O2 -fopenmp -c %s -o %t.o %report -fno-caret-diagnostics
// RUN: %{compile} -Rpass-missed=pollyufc 2>&1 | FileCheck %s '--implicit-check-not={{kmpc|inline}}'
// RUN: %{compile} -DFOLLOWED && %regions | FileCheck %s --check-prefix=FOLLOWED

// FOLLOWED-DAG: elsewhere{{$}}
// FOLLOWED-DAG: through_helper{{$}}
// FOLLOWED-DAG: exchange{{$}}
// FOLLOWED-DAG: settle{{$}}
// FOLLOWED-DAG: locked{{$}}

double density(double x);
int MPI_Wait(void *request, void *status);
#ifdef FOLLOWED
__attribute__((noinline)) double density(double x) { return x * x; }
#endif

// CHECK-DAG: it calls density; hint: define that function in this file
void elsewhere(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i] = density(x[i]);
}

__attribute__((noinline)) static double helper(double x) { return 1 + density(x); }

// CHECK-DAG: it calls helper, which calls density; hint: define that function in this file
void through_helper(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i] = helper(x[i]);
}

// CHECK-DAG: it calls MPI_Wait; hint: if it has work of its own, give that a loop without the call
void exchange(int n, double *x, char *requests) {
  for (int i = 0; i < n; i++) {
    MPI_Wait(requests + i, 0);
#ifdef FOLLOWED
  }
  for (int i = 0; i < n; i++) {
#endif
    x[i] *= 2;
  }
}

// CHECK-DAG: not known when it starts; hint: count its iterations up to a limit
double settle(double x, int limit) {
#ifdef FOLLOWED
  for (int i = 0; i < limit && x > 1; i++)
#else
  while (x > 1)
#endif
    x = x / 2 + 0.25;
  return x;
}

// CHECK-DAG: it holds an OpenMP construct, so it may wait; hint: use a reduction or an atomic
void locked(int n, const double *x, double *sum) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
#ifdef FOLLOWED
#pragma omp atomic
#else
#pragma omp critical
#endif
    *sum += x[i];
  }
}

// CHECK-DAG: it starts a parallel region, whose loops are examined by themselves; hint: none is needed
void steps(int count, int n, double *x) {
  for (int t = 0; t < count; t++)
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      x[i] *= 2;
}

// CHECK-DAG: it calls MPI_Wait (the loops inside it are modelled by themselves); hint: none is needed
void frame(int count, int n, double *x) {
  for (int t = 0; t < count; t++) {
    MPI_Wait(0, 0);
    for (int i = 0; i < n; i++)
      x[i] *= 2;
  }
}
