/* The encoding of a summary, for its writer and its reader.
 *
 * Every number is a LEB128 varint; those marked (s) are signed, in zigzag form.
 *
 *   summary   = version flags [mean_sizes] sizes arrays statements phases array* statement*
 *               (1 piece)* 0
 *   array     = rank (bytes(s) factor_count factor*)*
 *   statement = flops phase statement_flags [depth share is_else halvings]
 *   piece     = statement counts_instances variables domain_variables
 *               constraints domain_constraints affine*
 *               shared_loops loops member*
 *               accesses access*
 *   member    = loop_flags moved pitch affine
 *   access    = array bytes access_flags [index_loops locality] affine*
 *   affine    = term_count (column coefficient(s))* constant(s)
 *
 * The parts in brackets are there if a flag says so. They are as in analysis/nest.h, and version 1
 * has none of them.
 *
 * A piece is a convex part of a statement's instances: the integer points at which all its
 * constraints are at least 0. Its first `domain_variables` and `domain_constraints` count the
 * instances, and these constraints come in order of their last variable. Later variables are
 * functions of the earlier ones, such as a tile's number.
 *
 * Pieces come in the order of the schedule tree. A piece has its first `shared_loops` loops in
 * common with the one before, and a member gives the value of each loop's counter. A step of the
 * loop moves the variables in the mask `moved` by a multiple of `pitch`.
 *
 * Columns ascend: first the piece's variables, then the sizes. */
#ifndef POLLYUFC_MODEL_TRAFFIC_FORMAT_H
#define POLLYUFC_MODEL_TRAFFIC_FORMAT_H

#include <stdint.h>

enum {
  POLLYUFC_SUMMARY_VERSION = 2,
  POLLYUFC_SUMMARY_COARSE = 1, /* In flags. */
  POLLYUFC_SUMMARY_MEANS = 2,

  POLLYUFC_STATEMENT_STARTS_PHASE = 1, /* In statement_flags. */
  POLLYUFC_STATEMENT_CONDITIONAL = 2,

  POLLYUFC_ACCESS_WRITE = 1, /* In access_flags. */
  POLLYUFC_ACCESS_STREAMING = 2,
  POLLYUFC_ACCESS_INDIRECT = 4,

  POLLYUFC_LOOP_PARALLEL = 1, /* In loop_flags. */
  POLLYUFC_LOOP_UNROLLED = 2,

  POLLYUFC_MAX_SUMMARY_BYTES = 1 << 20,
  POLLYUFC_MAX_SIZES = 32,
  POLLYUFC_MAX_ARRAYS = 64,
  POLLYUFC_MAX_STATEMENTS = 256,
  POLLYUFC_MAX_PHASES = 32,
  POLLYUFC_MAX_PIECES = 1024,
  POLLYUFC_MAX_SUBSCRIPTS = 8,
  POLLYUFC_MAX_FACTORS = 6,
  POLLYUFC_ROW_POINTER = 7, /* As a factor_count: the subscript picks a row pointer. */
  POLLYUFC_MAX_ACCESS_BYTES = 1 << 20,
  POLLYUFC_MAX_HALVINGS = 16,

  /* Of one piece. A sum is a combination of several variables in a constraint or a member. */
  POLLYUFC_MAX_VARIABLES = 32,
  POLLYUFC_MAX_SUMS = 64,
  POLLYUFC_MAX_CONSTRAINTS = 160,
  POLLYUFC_MAX_LOOPS = 32,
  POLLYUFC_MAX_ACCESSES = 1024,
};

/* Limits on the magnitudes of coefficients and pitches, and of constants. */
#define POLLYUFC_MAX_COEFFICIENT (INT64_C(1) << 40)
#define POLLYUFC_MAX_CONSTANT (INT64_C(1) << 60)

#endif
