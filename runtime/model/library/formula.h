/* What a library call computes and on which arrays, whatever the machine. */
#ifndef POLLYUFC_MODEL_LIBRARY_FORMULA_H
#define POLLYUFC_MODEL_LIBRARY_FORMULA_H

#include "model/library/arguments.h"

struct pollyufc_operand {
  double elements;
  double increment; /* 0 counts as 1. */
  bool is_written;
};

/* The part of a call that is a product of matrices: m by k times k by n, or a triangle of that. */
struct pollyufc_call_product {
  double multiplies; /* 0 if there is no such part. */
  double m, n, k;
  /* Of a factorisation: the columns after each of which it updates the rest of the matrix. */
  double panel;
};

struct pollyufc_call_counts {
  double flops;
  double element_bytes;
  struct pollyufc_operand operands[POLLYUFC_CALL_ARRAYS];
  struct pollyufc_call_product product;
  /* Elements of C that a reduction to condensed form reads in products with a vector. */
  double swept_elements;
};

struct pollyufc_call_counts pollyufc_call_count(const struct pollyufc_routine *routine,
                                                const int64_t *sizes);

#endif
