// Bounds and strides that the nest's own stores might overwrite are taken to keep their values.
// RUN: %ufc_clang -O3 -g %s %link_runtime -o %t %report \
// RUN:   -mllvm -pollyufc-params=n=9,m=9,stride=9,side=2000,image.rows=3000,image.columns=4000,image.pitch=4096
// RUN: %regions --sum dram_bytes | FileCheck %s
// RUN: %t
// RUN: %ufc_clang -O1 %s %link_runtime -o %t && %t

struct image {
  int rows, columns, pitch;
  unsigned char *pixels;
};

int side, *cells, *others;

// 16 MB are read, and 16 MB are read and written back.
// CHECK: add dram_bytes={{480[0-9]{5}$}}
__attribute__((noinline)) void add(void) {
  for (int i = 0; i < side; i++)
    for (int j = 0; j < side; j++)
      cells[i * side + j] += others[i * side + j];
}

// CHECK-NEXT: invert dram_bytes={{240[0-9]{5}$}}
__attribute__((noinline)) void invert(struct image *image) {
  for (int y = 0; y < image->rows; y++)
    for (int x = 0; x < image->columns; x++)
      image->pixels[y * image->columns + x] ^= 255;
}

// CHECK-NEXT: lighten dram_bytes={{241[0-9]{5}$}}
__attribute__((noinline)) void lighten(struct image *image) {
  for (int y = 0; y < image->rows; y++)
    for (int x = 0; x < image->columns; x++)
      image->pixels[y * image->pitch + x]++;
}

// A stride that the program never reads is not read early either: main passes a null pointer.
__attribute__((noinline)) void shade(int n, int *out, const int *flags, const int *stride) {
  for (int i = 0; i < n; i++)
    if (flags[i])
      out[(long)i * *stride] = 1;
}

__attribute__((noinline)) void tint(int n, int m, char *out, const int *stride) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      out[i * *stride + j]++;
}

// A bound that the nest itself moves is not one of them.
// CHECK: grow skipped: trip-count
void grow(int *count, int *queue) {
  for (int i = 0; i < *count; i++)
    if (queue[i] > 1)
      queue[(*count)++] = queue[i] / 2;
}

int flags[10000];
int *volatile nothing;

int main(void) {
  shade(10000, nothing, flags, nothing);
  tint(10000 + flags[0], flags[1], (char *)nothing, nothing);
  return 0;
}
