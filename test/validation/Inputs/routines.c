/* Runs library routines on cold caches: routines FLUSH_BYTES NAME M N K [NAME M N K]...
 * Under callgrind each gets a dump of its own, which includes writing back what it left dirty. */
#include <cblas.h>
#include <fftw3.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind/callgrind.h>

void dgetrf_(int *m, int *n, double *a, int *lda, int *pivots, int *info);
void dpotrf_(const char *half, int *n, double *a, int *lda, int *info, size_t length);
void dgeqrf_(int *m, int *n, double *a, int *lda, double *tau, double *work, int *size, int *info);

enum { ELEMENTS = 1 << 21, LINE_BYTES = 64 };
static double a[ELEMENTS], b[ELEMENTS], c[ELEMENTS];
static volatile char *flushed;
static long flush_bytes;

/* Valgrind drops a load whose value is not used. */
static void flush(void) {
  static volatile int sum;
  for (long i = 0; i < flush_bytes; i += LINE_BYTES)
    sum += flushed[i];
}

static void vectors_run(const char *name, int m, int n) {
  if (!strcmp(name, "daxpy"))
    cblas_daxpy(n, 2, a, m, c, m);
  if (!strcmp(name, "ddot"))
    cblas_ddot(n, a, m, b, m);
  if (!strcmp(name, "zscal"))
    cblas_zscal(n, a, c, m);
  if (!strcmp(name, "scopy"))
    cblas_scopy(n, (float *)a, m, (float *)c, m);
  if (!strcmp(name, "dgemv"))
    cblas_dgemv(CblasColMajor, CblasNoTrans, m, n, 1, a, m, b, 1, 1, c, 1);
  if (!strcmp(name, "dsymv"))
    cblas_dsymv(CblasColMajor, CblasLower, n, 1, a, n, b, 1, 1, c, 1);
  if (!strcmp(name, "dtrsv"))
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasUnit, n, a, n, c, 1);
  if (!strcmp(name, "dger"))
    cblas_dger(CblasRowMajor, m, n, 1, a, 1, b, 1, c, n);
}

static void matrices_run(const char *name, int m, int n, int k) {
  int info, size = ELEMENTS;
  if (!strcmp(name, "dgemm"))
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 1, c, n);
  if (!strcmp(name, "sgemm"))
    cblas_sgemm(CblasColMajor, CblasNoTrans, CblasTrans, m, n, k, 1, (float *)a, m, (float *)b, n,
                0, (float *)c, m);
  if (!strcmp(name, "zgemm"))
    cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, a, a, m, b, k, a, c, m);
  if (!strcmp(name, "dsyrk"))
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, k, 1, a, n, 1, c, n);
  if (!strcmp(name, "dtrsm"))
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, m, n, 1, a, m, c, m);
  if (!strcmp(name, "dgetrf"))
    dgetrf_(&m, &n, c, &m, (int *)b, &info);
  if (!strcmp(name, "dpotrf"))
    dpotrf_("L", &n, c, &n, &info, 1);
  if (!strcmp(name, "dgeqrf"))
    dgeqrf_(&m, &n, c, &m, b, a, &size, &info);
}

int main(int argc, char **argv) {
  flush_bytes = strtol(argv[1], NULL, 10);
  flushed = calloc(flush_bytes, 1);
  for (char **words = argv + 2; words + 3 < argv + argc; words += 4) {
    int m = (int)strtol(words[1], NULL, 10), n = (int)strtol(words[2], NULL, 10);
    int k = (int)strtol(words[3], NULL, 10);
    for (int i = 0; i < ELEMENTS; i++)
      a[i] = b[i] = c[i] = 0x1.234567p-12 + (i % 7) * 0x1p-20;
    for (long i = 0; i < n && m == n; i++)
      c[i * (n + 1)] = 1;
    fftw_complex *data = (fftw_complex *)c;
    fftw_plan plan =
        strcmp(*words, "fft") ? NULL : fftw_plan_dft_2d(m, n, data, data, -1, FFTW_ESTIMATE);
    CALLGRIND_START_INSTRUMENTATION;
    CALLGRIND_ZERO_STATS;
    vectors_run(*words, m, n);
    matrices_run(*words, m, n, k);
    if (plan)
      fftw_execute(plan);
    flush();
    CALLGRIND_DUMP_STATS;
    CALLGRIND_STOP_INSTRUMENTATION;
  }
  return 0;
}
