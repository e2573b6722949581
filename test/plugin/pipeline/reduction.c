// Polly's closure of this reduction's dependences takes minutes, under no quota.
// RUN: ulimit -t 60 && %ufc_clang -O3 -c %s -o %t.o %report && %regions | FileCheck %s
// CHECK: flip{{$}}
// CHECK-NEXT: end
void flip(int n, int band, int width, unsigned long *bits) {
  for (int i = 1; i < n / 2; i++)
    for (long j = 0; j < n; j++)
      for (int k = i; k < (i + band < width ? i + band : width); k += 3)
        bits[7 - j + k / 2] ^= 5;
}
