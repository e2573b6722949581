/* From the arguments of a library call to the sizes on which its work depends. This is on the
 * runtime's fast path, so it does no floating-point arithmetic. */
#ifndef POLLYUFC_MODEL_LIBRARY_ARGUMENTS_H
#define POLLYUFC_MODEL_LIBRARY_ARGUMENTS_H

#include "model/library/routine.h"

/* A call's integers and pointers, by their letters. */
struct pollyufc_arguments {
  const struct pollyufc_routine *routine;
  uint64_t letters; /* A bit for each that the routine has. */
  uint64_t words['z' - 'A' + 1];
};

void pollyufc_arguments_sort(struct pollyufc_arguments *arguments,
                             const struct pollyufc_routine *routine, const uint64_t *words);

static inline bool pollyufc_arguments_have(const struct pollyufc_arguments *arguments,
                                           char letter) {
  return arguments->letters >> (letter - 'A') & 1;
}

/* Each gives 0 for a letter that the routine lacks. */
static inline uint64_t pollyufc_arguments_word(const struct pollyufc_arguments *arguments,
                                               char letter) {
  return pollyufc_arguments_have(arguments, letter) ? arguments->words[letter - 'A'] : 0;
}

/* Also NULL for a word that is too small to be an address. */
const void *pollyufc_arguments_pointer(const struct pollyufc_arguments *arguments, char letter);

int64_t pollyufc_arguments_integer(const struct pollyufc_arguments *arguments, char letter);

/* The values of a call's region: sizes, none negative, and then the addresses of A, B and C. An FFT
 * is M transforms of N points in K dimensions, of which the longest has L. */
enum {
  POLLYUFC_CALL_M,
  POLLYUFC_CALL_N,
  POLLYUFC_CALL_K,
  POLLYUFC_CALL_L,
  POLLYUFC_CALL_X,
  POLLYUFC_CALL_Y,
  POLLYUFC_CALL_OPTIONS,
  POLLYUFC_CALL_SIZES,
  POLLYUFC_CALL_ARRAYS = 3,
  POLLYUFC_CALL_VALUES = POLLYUFC_CALL_SIZES + POLLYUFC_CALL_ARRAYS,
};

enum {
  POLLYUFC_CALL_TRANSPOSED = 1,
  POLLYUFC_CALL_FROM_RIGHT = 2,
  POLLYUFC_CALL_WITH_VECTORS = 4,
  POLLYUFC_CALL_ROW_MAJOR = 8,
  POLLYUFC_CALL_SCALES_C = 16,  /* Beta is not 1. */
  POLLYUFC_CALL_UNBLOCKED = 32, /* The library runs the textbook's loops. */
  POLLYUFC_CALL_REAL_DATA = 64,
  POLLYUFC_CALL_IN_PLACE = 128,
};

/* For a region other than an FFT. `beta` has the bits of that argument where C passes it as a real
 * number. Fails if the call does no work: it is empty or invalid, or asks for a workspace's size.
 */
bool pollyufc_arguments_read(const struct pollyufc_arguments *arguments, uint64_t beta,
                             int64_t values[POLLYUFC_CALL_VALUES]);

/* What users call a size; NULL for one that they do not give. */
const char *pollyufc_routine_size_name(const struct pollyufc_routine *routine, unsigned size);

#endif
