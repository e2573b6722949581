/* The inner loops of a matrix product, as BLIS and OpenBLAS have them. A block of the result stays
 * in vector registers, and each trip of the sum's loop adds an outer product to it, from packed
 * copies of both factors. Each element still gets its terms in the source's order. */
#ifndef POLLYUFC_TUNING_MICRO_KERNEL_H
#define POLLYUFC_TUNING_MICRO_KERNEL_H

#include "tuning/kernel.h"

/* The members of C[row][column] += A[row][sum] * B[sum][column]. */
struct pollyufc_product {
  unsigned row;
  unsigned column;
  unsigned sum;
};

/* Its loops end in row/R, column/C, [sum], row. Its cycles are infinite if the band is no product.
 */
struct pollyufc_kernel pollyufc_micro_kernel_search(const struct pollyufc_band *band);

static inline struct pollyufc_product
pollyufc_micro_kernel_product(const struct pollyufc_kernel *kernel) {
  POLLYUFC_ASSERT(pollyufc_kernel_is_micro(kernel));
  const struct pollyufc_loop *sum = &kernel->loops.loops[kernel->inner];
  return (struct pollyufc_product){sum[1].member, sum[-1].member, sum->member};
}

/* The most terms that a block gets in one visit. */
enum { POLLYUFC_MICRO_KERNEL_TERMS = 256 };

#endif
