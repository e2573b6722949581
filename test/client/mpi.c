// A small MPI and OpenMP solver: Jacobi's iteration on a dense system, with the rows divided among
// the ranks. All ranks stay on this machine and talk through shared memory.
//
// REQUIRES: plugin, mpirun
// RUN: env OMPI_CC=pollyufc-cc mpicc -O3 -fopenmp %s -lm -o %t
// RUN: rm -rf %t.d && mkdir %t.d && %make_mock
// RUN: %on_mock POLLYUFC_TRACE=%t.d/%%r.json OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive \
// RUN:   mpirun --allow-run-as-root --oversubscribe --bind-to none --host localhost:3 -n 3 \
// RUN:   --mca plm isolated --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo \
// RUN:   --mca mpi_yield_when_idle 1 %t | FileCheck %s
// RUN: grep -qx 2700000 %limit
// RUN: %events %t.d/0.json %t.d/1.json %t.d/2.json | FileCheck %s --check-prefix TRACE
// CHECK: solved, and capped
// TRACE: rank=0
// TRACE: X "sweep" {{.*}} threads=2 {{.*}} bound="compute" cap_khz=1{{[0-9]+}}
// TRACE: rank=1
// TRACE: X "sweep" {{.*}} threads=2 {{.*}} bound="compute" cap_khz=1{{[0-9]+}}
// TRACE: rank=2
// TRACE: X "sweep" {{.*}} threads=2 {{.*}} bound="compute" cap_khz=1{{[0-9]+}}

#include "Inputs/watch.h"

#include <math.h>
#include <mpi.h>

enum { ORDER = 6000, FEWEST_SWEEPS = 12 };
static const double DIAGONAL = 30;

/* The matrix is never stored: 1 / (1 + (i - j)^2), with DIAGONAL added to its diagonal. */
__attribute__((noinline)) void sweep(int first, int count, const double *restrict x,
                                     double *restrict next) {
#pragma omp parallel for
  for (int row = 0; row < count; row++) {
    double sum = 0;
    for (int column = 0; column < ORDER; column++) {
      double distance = first + row - column;
      sum += x[column] / (1 + distance * distance);
    }
    next[row] = (1 - sum) / DIAGONAL;
  }
}

int main(int argc, char **argv) {
  int rank, ranks, level;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  static double x[ORDER], next[ORDER];
  int count = ORDER / ranks, is_capped = 0, is_late = 0;
  double end = seconds_now() + PATIENCE_SECONDS;
  for (int i = 0; i < FEWEST_SWEEPS || !(is_capped || is_late); i++) {
    sweep(rank * count, count, x, next);
    long khz = limit_read();
    int seen[] = {is_capped || (khz && khz < 2000000), seconds_now() > end};
    MPI_Allgather(next, count, MPI_DOUBLE, x, count, MPI_DOUBLE, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, seen, 2, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    is_capped = seen[0];
    is_late = seen[1];
  }
  /* Far from the ends, a row's fractions add up to pi coth pi. */
  double error = fabs(x[ORDER / 2] * (DIAGONAL + M_PI / tanh(M_PI)) - 1);
  if (rank == 0)
    printf("%s, and %s\n", error < 1e-3 ? "solved" : "wrong", is_capped ? "capped" : "uncapped");
  return MPI_Finalize();
}
