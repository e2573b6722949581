// A non-temporal store fills no line, so a copy of 400 MB moves twice that and not three times.
// RUN: %ufc_clang -O2 -g -c %s -o %t.o %report -mllvm -pollyufc-params=n=50000000
// RUN: %regions --sum dram_bytes | FileCheck %s
// RUN: %ufc_clang -O2 -g -c %s -o %t.o %report -mllvm -pollyufc-params=n=50000000 \
// RUN:   -mllvm -pollyufc-transform=polly -mllvm -polly-process-unprofitable
// RUN: %regions --sum dram_bytes | FileCheck %s

#include <immintrin.h>

// CHECK: plain dram_bytes=1200000000
void plain(long n, double *restrict a, const double *restrict b) {
  for (long i = 0; i < n; i++)
    a[i] = 3 * b[i];
}

// CHECK: builtin dram_bytes=800000000
void builtin(long n, double *restrict a, const double *restrict b) {
  for (long i = 0; i < n; i++)
    __builtin_nontemporal_store(3 * b[i], a + i);
}

// CHECK: intrinsic dram_bytes=800000000
void intrinsic(long n, double *restrict a, const double *restrict b) {
  for (long i = 0; i < n; i += 2)
    _mm_stream_pd(a + i, _mm_mul_pd(_mm_set1_pd(3), _mm_load_pd(b + i)));
}

// A non-temporal load of ordinary memory is an ordinary load.
// CHECK: loaded dram_bytes=1200000000
void loaded(long n, double *restrict a, double *restrict b) {
  for (long i = 0; i < n; i++)
    a[i] = 3 * __builtin_nontemporal_load(b + i);
}
