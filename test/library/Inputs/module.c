/* Is opened with RTLD_LOCAL, and brings its own BLAS. */
#include <complex.h>
#include <stdint.h>
#include <stdio.h>

#ifndef INTEGER
#define INTEGER int32_t
#endif

double complex zdotc_(const INTEGER *n, const void *x, const INTEGER *incx, const void *y,
                      const INTEGER *incy);

void module_run(void) {
  INTEGER n = (INTEGER)sizeof(INTEGER) * 10000, step = -1;
  double complex result = zdotc_(&n, &n, &step, &n, &step);
  fprintf(stderr, "%zu: %g %g\n", sizeof(INTEGER), creal(result), cimag(result));
}
