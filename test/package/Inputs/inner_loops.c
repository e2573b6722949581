/* Nests in which only the innermost loop is affine, and is entered very often. */

/* A test on data lies between the loops. */
void sparse_product(int n, int stride, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++) {
      double factor = a[i * stride + k];
      if (factor == 0)
        continue;
      for (int j = 0; j < n; j++)
        c[i * stride + j] += factor * b[k * stride + j];
    }
}

/* Weak, so that the optimizer knows nothing of it. */
__attribute__((weak)) void step_done(int step) { (void)step; }

/* A call lies between the loops, and the inner one has a new size each time. */
void substitute(int n, int stride, const double *a, double *x) {
  for (int i = 0; i < n; i++) {
    double known = x[i];
    for (int j = i + 1; j < n; j++)
      x[j] -= known * a[i * stride + j];
    step_done(i);
  }
}
