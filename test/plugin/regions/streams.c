// Lone loops are regions, also when they have no flops or have become a library call.
// RUN: %ufc_clang -O3 -g -c %s -o %t.o %report -mllvm -pollyufc-params=n=40000000
// RUN: %regions flops dram_bytes intensity bound cap_khz | FileCheck %s

// 24 bytes are read, with the write-allocate, and 8 are written back.
// CHECK: axpby flops=120000000 dram_bytes={{12[678].......}} {{.*}} bound="bandwidth" cap_khz={{2[3-8]}}00000
void axpby(long n, double *restrict z, const double *restrict x, const double *restrict y, double a,
           double b) {
  for (long i = 0; i < n; i++)
    z[i] = a * x[i] + b * y[i];
}

// CHECK-NEXT: duplicate flops=0 dram_bytes={{4[678].......}} intensity=0 bound="bandwidth"
void duplicate(long n, float *restrict to, const float *restrict from) {
  for (long i = 0; i < n; i++)
    to[i] = from[i];
}

// CHECK-NEXT: clear flops=0 dram_bytes={{6[234].......}} intensity=0 bound="bandwidth"
void clear(long n, double *a) { __builtin_memset(a, 0, n * sizeof *a); }

// The core is the limit, so the cap is low although the intensity is 0.
// CHECK-NEXT: stir flops=0 {{.*}} cap_khz=1200000
void stir(long n, unsigned long *state) {
  for (long round = 0; round < n; round++)
    for (int i = 0; i < 256; i++)
      state[i] = (state[i] ^ (state[i] >> 31)) * 0xd1342543de82ef95UL;
}
// CHECK-NEXT: end
