/* The suite's gemm with run-time sizes, as a call to the BLAS. */
void dgemm_(const char *left_form, const char *right_form, const int *rows, const int *columns,
            const int *terms, const double *alpha, const double *left, const int *left_stride,
            const double *right, const int *right_stride, const double *beta, double *result,
            const int *result_stride);

/* The BLAS stores columns, so it is asked for the transposed product. */
void kernel_gemm(int ni, int nj, int nk, double alpha, double beta, double *C, const double *A,
                 const double *B) {
  dgemm_("N", "N", &nj, &ni, &nk, &alpha, B, &nj, A, &nk, &beta, C, &nj);
}
