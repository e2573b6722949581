/* The table of library routines, by their symbols. */
#ifndef POLLYUFC_MODEL_LIBRARY_ROUTINE_H
#define POLLYUFC_MODEL_LIBRARY_ROUTINE_H

#include <stdbool.h>
#include <stdint.h>

enum { POLLYUFC_MAX_PARAMETERS = 20, POLLYUFC_MAX_QUERIES = 8 };

/* The preloaded library passes a smaller memcpy or memset straight on. */
#define POLLYUFC_LARGE_COPY_BYTES 0x400000

enum pollyufc_family {
  POLLYUFC_FAMILY_BLAS,
  POLLYUFC_FAMILY_LAPACK,
  POLLYUFC_FAMILY_FFTW,
  POLLYUFC_FAMILY_FFTW_FORTRAN,
  POLLYUFC_FAMILY_STRING,
  POLLYUFC_FAMILY_FLANG,
  POLLYUFC_FAMILY_GFORTRAN,
  POLLYUFC_FAMILY_MPI,
  POLLYUFC_FAMILY_MPI_FORTRAN,
  POLLYUFC_FAMILY_OPENMP,
  POLLYUFC_FAMILY_SYSTEM,
  POLLYUFC_FAMILY_UNWRAPPED, /* Waits that only the plugin brackets. */
};

/* What a routine does. */
enum pollyufc_formula {
  /* Work, which makes a region. Each is named for a routine that does it. */
  POLLYUFC_FORMULA_COPY,
  POLLYUFC_FORMULA_SWAP,
  POLLYUFC_FORMULA_SCAL,
  POLLYUFC_FORMULA_REAL_SCAL,
  POLLYUFC_FORMULA_AXPY,
  POLLYUFC_FORMULA_AXPBY,
  POLLYUFC_FORMULA_DOT,
  POLLYUFC_FORMULA_NRM2,
  POLLYUFC_FORMULA_ASUM,
  POLLYUFC_FORMULA_ROT,
  POLLYUFC_FORMULA_GEMV,
  POLLYUFC_FORMULA_GBMV,
  POLLYUFC_FORMULA_SYMV,
  POLLYUFC_FORMULA_SBMV,
  POLLYUFC_FORMULA_TRMV,
  POLLYUFC_FORMULA_TBMV,
  POLLYUFC_FORMULA_TRSV,
  POLLYUFC_FORMULA_TBSV,
  POLLYUFC_FORMULA_GER,
  POLLYUFC_FORMULA_SYR,
  POLLYUFC_FORMULA_SYR2,
  POLLYUFC_FORMULA_GEMM,
  POLLYUFC_FORMULA_MATMUL,
  POLLYUFC_FORMULA_SYMM,
  POLLYUFC_FORMULA_SYRK,
  POLLYUFC_FORMULA_SYR2K,
  POLLYUFC_FORMULA_TRMM,
  POLLYUFC_FORMULA_GETRS,
  POLLYUFC_FORMULA_POTRS,
  POLLYUFC_FORMULA_GETRF,
  POLLYUFC_FORMULA_GESV,
  POLLYUFC_FORMULA_GETRI,
  POLLYUFC_FORMULA_POTRF,
  POLLYUFC_FORMULA_POTRI,
  POLLYUFC_FORMULA_SYTRF,
  POLLYUFC_FORMULA_GEQRF,
  POLLYUFC_FORMULA_ORGQR,
  POLLYUFC_FORMULA_SYEV,
  POLLYUFC_FORMULA_SYEVD,
  POLLYUFC_FORMULA_GESDD,
  POLLYUFC_FORMULA_GESVD,
  POLLYUFC_FORMULA_MEMCPY,
  POLLYUFC_FORMULA_MEMSET,
  POLLYUFC_FORMULA_FFT,
  /* Waits. */
  POLLYUFC_FORMULA_WAIT,
  POLLYUFC_FORMULA_MESSAGE,  /* Moves what it sends and what it receives. */
  POLLYUFC_FORMULA_EXCHANGE, /* Receives from each rank. */
  POLLYUFC_FORMULA_GATHER,
  POLLYUFC_FORMULA_SCATTER,
  POLLYUFC_FORMULA_COMPLETE, /* Moves what was posted. */
  /* Calls that tell of later ones. */
  POLLYUFC_FORMULA_POST,
  POLLYUFC_FORMULA_PLAN_COMPLEX,
  POLLYUFC_FORMULA_PLAN_REAL,
  POLLYUFC_FORMULA_PLAN_THREADS,
  POLLYUFC_FORMULA_PLAN_DESTROY,
  /* A team runs a function, and then waits for its last member. */
  POLLYUFC_FORMULA_KMP_FORK,
  POLLYUFC_FORMULA_GOMP_FORK,
};

/* Fortran passes every argument by reference. An integer may have 64 bits though the symbol does
 * not say so; its lower half is then read. */
enum pollyufc_interface {
  POLLYUFC_INTERFACE_C,
  POLLYUFC_INTERFACE_C_64,
  POLLYUFC_INTERFACE_FORTRAN,
  POLLYUFC_INTERFACE_FORTRAN_64,
};

struct pollyufc_routine {
  uint8_t family;
  uint8_t formula;
  uint8_t interface;
  uint8_t element_bytes;
  bool is_complex;
  /* The letter, from routines.def, of each argument that is an integer or a pointer. */
  char parameters[POLLYUFC_MAX_PARAMETERS + 1];
};

/* Fails for a symbol that is not in the table. */
bool pollyufc_routine_find(const char *symbol, struct pollyufc_routine *routine);

static inline bool pollyufc_routine_is_region(const struct pollyufc_routine *routine) {
  return routine->formula <= POLLYUFC_FORMULA_FFT;
}

static inline bool pollyufc_routine_is_wait(const struct pollyufc_routine *routine) {
  return routine->formula >= POLLYUFC_FORMULA_WAIT && routine->formula <= POLLYUFC_FORMULA_COMPLETE;
}

static inline bool pollyufc_routine_is_fork(const struct pollyufc_routine *routine) {
  return routine->formula >= POLLYUFC_FORMULA_KMP_FORK;
}

static inline bool pollyufc_routine_is_fortran(const struct pollyufc_routine *routine) {
  return routine->interface >= POLLYUFC_INTERFACE_FORTRAN;
}

static inline bool pollyufc_routine_is_wide(const struct pollyufc_routine *routine) {
  return routine->interface == POLLYUFC_INTERFACE_C_64 ||
         routine->interface == POLLYUFC_INTERFACE_FORTRAN_64;
}

/* A query is a symbol by which the runtime asks a routine's library about a call. Objects hold
 * their addresses in these places. */
enum {
  /* Linear algebra. All before this one give the number of threads; it marks Netlib's BLAS. */
  POLLYUFC_QUERY_NETLIB = POLLYUFC_MAX_QUERIES - 1,
  /* MPI. */
  POLLYUFC_QUERY_TYPE_SIZE = 0,
  POLLYUFC_QUERY_COMM_SIZE,
  POLLYUFC_QUERY_COMM_RANK,
  POLLYUFC_QUERY_COMM_IS_INTER,
  POLLYUFC_QUERY_NULL_TYPE,
};

/* NULL for a place that the routine does not use. */
const char *pollyufc_routine_query(const struct pollyufc_routine *routine, unsigned place);

#endif
