// Subscripts that wrap around or are clamped, and hand-made tiles, are modelled as whole nests.
// RUN: %ufc_clang -O3 -g -c %s -o %t.o %report -mllvm -pollyufc-transform=none \
// RUN:   -mllvm -pollyufc-params=n=2000,tile=50,step=4
// RUN: %regions --sum flops dram_bytes | FileCheck %s
// RUN: %regions upper_bound | FileCheck %s --check-prefix=BOUND
//
// A grid has 32 MB. One that is read and one that is fetched and written back make 96 MB.

// CHECK: torus flops=8000000 dram_bytes={{96[0-9]{6}$}}
// BOUND: torus upper_bound=true
void torus(int n, const double *from, double *to) {
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++)
      to[y * n + x] =
          from[(y + 1) % n * n + x] + from[(y + n - 1) % n * n + x] + from[y * n + (x + 1) % n];
}

// CHECK-NEXT: unsigned_torus flops=4000000 dram_bytes={{96[0-9]{6}$}}
void unsigned_torus(unsigned long n, const double *from, double *to) {
  for (unsigned long y = 0; y < n; y++)
    for (unsigned long x = 0; x < n; x++)
      to[y * n + x] = from[(y + n - 1) % n * n + x] + from[y * n + (x + 1) % n];
}

// CHECK-NEXT: clamped flops=12000000 dram_bytes={{96[0-9]{6}$}}
void clamped(int n, const double *from, double *restrict to) {
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++) {
      double sum = 1;
      for (int row = y - 1; row <= y + 1; row++)
        sum += from[(row < 0 ? 0 : row >= n ? n - 1 : row) * n + x];
      to[y * n + x] = sum;
    }
}

// CHECK-NEXT: slope flops=2000 dram_bytes={{48[0-9]{3}$}}
void slope(int n, const double *from, double *to) {
  for (int x = 0; x < n; x++)
    to[x] = from[x < n - 1 ? x + 1 : x] - from[x > 0 ? x - 1 : x];
}

// 2,000 is no multiple of 64, and the last tiles count only for what they hold.
// CHECK-NEXT: fixed_tiles flops=4000000 dram_bytes={{96[0-9]{6}$}}
// BOUND: fixed_tiles upper_bound=false
void fixed_tiles(int n, const double *from, double *to) {
  for (int top = 0; top < n; top += 64)
    for (int left = 0; left < n; left += 64)
      for (int y = top; y < (top + 64 < n ? top + 64 : n); y++)
        for (int x = left; x < (left + 64 < n ? left + 64 : n); x++)
          to[y * n + x] = 2 * from[x * n + y];
}

// CHECK-NEXT: free_tiles flops=4000000 dram_bytes={{96[0-9]{6}$}}
void free_tiles(int n, int tile, const double *from, double *to) {
  for (int top = 0; top < n; top += tile)
    for (int left = 0; left < n; left += tile)
      for (int y = top; y < n && y < top + tile; y++)
        for (int x = left; x < (left + tile < n ? left + tile : n); x++)
          to[y * n + x] = 2 * from[x * n + y];
}

// CHECK-NEXT: skip flops=500 dram_bytes=32000{{$}}
void skip(int n, int step, double *x) {
  for (int i = 0; i < n; i += step)
    x[i] *= 2;
}

// LLVM leaves no counter in the outer loop.
// CHECK-NEXT: halves flops=4000 dram_bytes=64000{{$}}
void halves(double (*x)[2000]) {
#pragma nounroll
  for (int half = 0; half < 2; half++)
    for (int i = 0; i < 2000; i++)
      x[half][i] *= 2;
}

// A remainder of data is still a scatter.
// CHECK-NEXT: scatter flops=2000
// CHECK-NEXT: end
void scatter(int n, const int *keys, double *bins) {
  for (int i = 0; i < n; i++)
    bins[keys[i] % n] += 1;
}
