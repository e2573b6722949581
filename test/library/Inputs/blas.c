/* A BLAS whose results tell its builds apart. INTEGER is the width of its integers. */
#include <complex.h>
#include <stddef.h>
#include <stdint.h>

#ifndef INTEGER
#define INTEGER int32_t
#endif

void (*blas_fail)(void);

int openblas_get_num_threads(void) { return sizeof(INTEGER) / 2; }

double complex zdotc_(const INTEGER *n, const void *x, const INTEGER *incx, const void *y,
                      const INTEGER *incy) {
  return x == y ? (double)(*n * *incx * *incy) + sizeof(INTEGER) * I : 0;
}

void dscal_64_(const int64_t *n, const double *alpha, double *x, const int64_t *incx) {
  *x = (double)(*n * *incx) * *alpha;
}

void daxpy_(const INTEGER *n, const double *alpha, const double *x, const INTEGER *incx, double *y,
            const INTEGER *incy) {
  if (blas_fail)
    blas_fail();
  for (INTEGER i = 0; i < *n; i++)
    y[(ptrdiff_t)i * *incy] += *alpha * x[(ptrdiff_t)i * *incx];
}
