// The sum moves into its array only at valid sizes, and the tiles give the others their own loops.
// RUN: %ufc_clang -O3 -c %s -o %t.o %report && %regions | FileCheck %s
// CHECK: fold{{$}}
struct range {
  int last;
  unsigned first;
};

void fold(struct range *range, unsigned long *sums, const unsigned long *table) {
  for (int i = (int)range->first; i >= 0; i--)
    for (long j = range->last; j >= i; j -= 3)
      sums[i + i * 7] += table[(j + 1) % 8] + 1;
}
