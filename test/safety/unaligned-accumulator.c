// A sum that moves from its register into an array has the array's alignment, not its type's.
// REQUIRES: fma
// RUN: %build_it -O2 -march=x86-64-v3 %link_runtime -o %t 2>&1 | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=RESULT
// CHECK: schedule: {{jammed|tiled|packed}}
// RESULT: {{^}}512{{$}}
#include <immintrin.h>
#include <stdio.h>
#include <stdlib.h>
enum { N = 256 };
__attribute__((noinline)) void product(double *C, const double *A, const double *B) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j += 4) {
      __m256d sum = _mm256_setzero_pd();
      for (int k = 0; k < N; k++)
        sum = _mm256_fmadd_pd(_mm256_set1_pd(A[i * N + k]), _mm256_loadu_pd(B + k * N + j), sum);
      _mm256_storeu_pd(C + i * N + j, sum);
    }
}
int main(void) {
  double *A = malloc(8 * N * N), *B = malloc(8 * N * N), *C = malloc(8 * N * N);
  for (int i = 0; i < N * N; i++)
    A[i] = 1, B[i] = 2;
  product(C, A, B);
  printf("%g\n", C[N + 7]);
  free(A), free(B), free(C);
}
