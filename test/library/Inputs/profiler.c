/* A PMPI tool. */
#include <mpi.h>
#include <stdio.h>

static int barrier_count, query_count;

int MPI_Barrier(MPI_Comm comm) {
  barrier_count++;
  return PMPI_Barrier(comm);
}

int MPI_Type_size(MPI_Datatype type, int *size) {
  query_count++;
  return PMPI_Type_size(type, size);
}

int MPI_Finalize(void) {
  printf("the tool saw %d barrier and %d queries\n", barrier_count, query_count);
  return PMPI_Finalize();
}
