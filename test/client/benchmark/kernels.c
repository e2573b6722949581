/* kernels SECONDS COMPUTE_MS STREAM_MS: two marked kernels alternate. With MPI, rank r takes
 * 1 / (1 + 2r) of that time, and then waits at a barrier. */
#include "../Inputs/watch.h"

#include <pollyufc.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

static void kernel_run(const char *name, double flops, double dram_bytes, double ms) {
  pollyufc_region region = pollyufc_region_begin(name, flops * ms, dram_bytes * ms, 1);
  seconds_spin(ms / 1000);
  pollyufc_region_end(region);
}

int main(int argc, char **argv) {
  if (argc != 4)
    return 2;
  int rank = 0;
#ifdef WITH_MPI
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
  double compute_ms = strtod(argv[2], NULL), stream_ms = strtod(argv[3], NULL);
  puts("start");
  fflush(stdout);
  for (long step = (long)(strtod(argv[1], NULL) * 1000 / (compute_ms + stream_ms)); step > 0;
       step--) {
    kernel_run("compute", 5e7, 0, compute_ms / (1 + 2 * rank));
    kernel_run("stream", 0, 1.5e7, stream_ms / (1 + 2 * rank));
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
#endif
  }
  puts("end");
  fflush(stdout);
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return 0;
}
