/* Time steps of a substance on a square grid. In each it diffuses (conjugate gradients on a sparse
 * matrix), mixes along the columns (a dense product in BLAS) and decays (Newton's method).
 *
 * Usage: solver [SIDE [STEPS]] */
#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_ITERATIONS = 100, MOST_SIDE = 20000 };
static const double DIFFUSION = 0.5, DECAY = 0.05, TOLERANCE = 1e-6;

/* In compressed sparse rows. */
struct matrix {
  int rows;
  int *starts;
  int *columns;
  double *values;
};

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory) {
    perror("solver");
    exit(EXIT_FAILURE);
  }
  return memory;
}

/* An implicit step of the five-point Laplacian, with edges that wrap around. */
static struct matrix diffusion_make(int side) {
  size_t rows = (size_t)side * side;
  struct matrix a = {side * side, allocate(rows + 1, sizeof(int)), allocate(5 * rows, sizeof(int)),
                     allocate(5 * rows, sizeof(double))};
  const int offsets[] = {-side, -1, 0, 1, side};
  for (int row = 0; row < a.rows; row++) {
    for (int k = 0; k < 5; k++) {
      a.columns[5 * row + k] = (row + offsets[k] + a.rows) % a.rows;
      a.values[5 * row + k] = offsets[k] ? -DIFFUSION : 1 + 4 * DIFFUSION;
    }
    a.starts[row + 1] = 5 * (row + 1);
  }
  return a;
}

static void multiply(const struct matrix *a, const double *restrict x, double *restrict y) {
  for (int row = 0; row < a->rows; row++) {
    double sum = 0;
    for (int k = a->starts[row]; k < a->starts[row + 1]; k++)
      sum += a->values[k] * x[a->columns[k]];
    y[row] = sum;
  }
}

static double dot(int n, const double *x, const double *y) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}

/* Replaces `u` by the solution of A x = u, and returns the iterations. `work` holds three vectors.
 */
static int diffuse(const struct matrix *a, double *restrict u, double *restrict work) {
  int n = a->rows, iteration = 0;
  double *r = work, *p = r + n, *q = p + n;
  multiply(a, u, q);
  for (int i = 0; i < n; i++)
    p[i] = r[i] = u[i] - q[i];
  double residual = dot(n, r, r), goal = TOLERANCE * TOLERANCE * residual;
  for (; iteration < MOST_ITERATIONS && residual > goal; iteration++) {
    multiply(a, p, q);
    double alpha = residual / dot(n, p, q), last = residual;
    for (int i = 0; i < n; i++) {
      u[i] += alpha * p[i];
      r[i] -= alpha * q[i];
    }
    residual = dot(n, r, r);
    for (int i = 0; i < n; i++)
      p[i] = r[i] + residual / last * p[i];
  }
  return iteration;
}

/* Solves x + DECAY x^3 = u in each cell. No model can tell how many iterations that takes. */
static void decay(int n, double *u) {
  for (int i = 0; i < n; i++) {
    double x = u[i], step = 1;
    while (fabs(step) > TOLERANCE) {
      step = (x + DECAY * x * x * x - u[i]) / (1 + 3 * DECAY * x * x);
      x -= step;
    }
    u[i] = x;
  }
}

int main(int argc, char **argv) {
  long side = argc > 1 ? strtol(argv[1], NULL, 10) : 1600;
  long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 6;
  if (side < 3 || side > MOST_SIDE) {
    fprintf(stderr, "solver: SIDE must be from 3 to %d\n", MOST_SIDE);
    return EXIT_FAILURE;
  }
  struct matrix a = diffusion_make((int)side);
  double *memory = allocate(6 * (size_t)a.rows, sizeof(double));
  double *u = memory, *mixed = u + a.rows, *mixing = mixed + a.rows, *work = mixing + a.rows;
  for (int i = 0; i < side; i++)
    for (int j = 0; j < side; j++) {
      u[i * side + j] = i * j % 7;
      mixing[i * side + j] = 0.1 / (double)side + 0.9 * (i == j);
    }
  for (long step = 1; step <= steps; step++) {
    int iterations = diffuse(&a, u, work);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)side, (int)side, (int)side, 1,
                mixing, (int)side, u, (int)side, 0, mixed, (int)side);
    double *old = u;
    u = mixed;
    mixed = old;
    decay(a.rows, u);
    printf("step %ld: %d iterations, u[0] = %.5f\n", step, iterations, u[0]);
  }
  free(memory);
  free(a.starts);
  free(a.columns);
  free(a.values);
  return 0;
}
