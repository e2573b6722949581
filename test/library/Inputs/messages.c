/* Rank 0 shows its waits. Arguments that mean nothing on a rank hold no valid handle. */
#include "waits.h"

#include <mpi.h>
#include <stdio.h>

static double data[4000];

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Datatype row;
  MPI_Type_contiguous(1000, MPI_SHORT, &row);
  MPI_Type_commit(&row);
  MPI_Request requests[2];
  waits_show(rank ? NULL : "mpi");
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, data, 5, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Irecv(data, 3, row, !rank, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(data + 2000, 3, row, !rank, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Status statuses[2];
  MPI_Waitall(2, requests, statuses);
  MPI_Gatherv(rank ? data : MPI_IN_PLACE, 7, rank ? MPI_INT : MPI_DATATYPE_NULL, data,
              rank ? NULL : (int[]){2, 7}, (int[]){0, 2}, rank ? MPI_DATATYPE_NULL : MPI_INT, 0,
              MPI_COMM_WORLD);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  if (!rank && MPI_Send(data, 1, MPI_DATATYPE_NULL, 1, 0, MPI_COMM_WORLD) != MPI_SUCCESS)
    fputs("refused\n", stderr);
  waits_show(NULL);
  MPI_Finalize();
}
