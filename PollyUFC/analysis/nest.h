/* A region as the analysis and the tuner see it: isl objects and plain numbers, nothing of LLVM. */
#ifndef POLLYUFC_ANALYSIS_NEST_H
#define POLLYUFC_ANALYSIS_NEST_H

#include "model/core/cost.h"

#include <isl/aff.h>
#include <isl/id.h>
#include <isl/map.h>
#include <isl/schedule.h>
#include <isl/set.h>
#include <stdbool.h>
#include <stdint.h>

/* The name of a mark above a band, one of whose members is divided among threads in equal runs of
 * consecutive iterations. The id's pointer is the number of loops down to that one, or NULL for the
 * first member. Other marks mean nothing to the analysis. */
#define POLLYUFC_PARALLEL_MARK "pollyufc.parallel"

enum { POLLYUFC_MAX_RANK = 8, POLLYUFC_MAX_STRIDE_FACTORS = 6 };

/* The step of one subscript: `bytes` times the product of some sizes, given by their numbers. */
struct pollyufc_stride {
  int64_t bytes;
  unsigned factor_count;
  unsigned factors[POLLYUFC_MAX_STRIDE_FACTORS];
  /* The subscript picks a row pointer, so the step is unknown and the fields above are not read.
   * Such subscripts come before the others. */
  bool is_row_pointer;
};

/* An element lies at the sum of each subscript times its stride, from an unknown base. Subscripts
 * need not respect any row length: an array of constant shape often arrives with one flat
 * subscript, and one with run-time strides in any order of dimensions. Arrays do not overlap. */
struct pollyufc_array {
  const char *name;
  unsigned rank;
  struct pollyufc_stride strides[POLLYUFC_MAX_RANK];
};

/* Scalars are numbered from here on, as arrays are from 0. They have no subscripts and move no
 * traffic, but carry dependences. */
enum { POLLYUFC_FIRST_SCALAR = 1 << 20 };

struct pollyufc_access {
  unsigned array;
  unsigned bytes;
  bool is_write;
  /* From statement instances to `rank` subscripts: a piecewise quasi-affine function, which may
   * cover less or more than the statement's domain. The range's tuple name means nothing. */
  isl_map *subscripts;
  bool is_wide; /* It covers several elements, and `subscripts` is the relation to all of them. */
  bool is_streaming; /* A non-temporal store. */
  /* Of an indirect access: bit d is set if the loop with d loops around it changes the index.
   * `subscripts` then leaves the index out, and so is 0 for x[map[i]] and j for x[map[i]][j]. */
  uint32_t index_loops;
  /* Of an indirect access: 1 + the number of the size that holds its pollyufc_locality_measure, or
   * 0 if it is not sampled. Accesses to one array in one loop are sampled together. */
  unsigned locality;
  /* Of a read: what lies on the longest way from it to a value that the statement writes. */
  struct pollyufc_operations path;
};

static inline bool pollyufc_access_is_scalar(const struct pollyufc_access *access) {
  return access->array >= POLLYUFC_FIRST_SCALAR;
}

/* The tests on data that a statement runs under. All zeros mean that it always runs. */
struct pollyufc_condition {
  unsigned depth;    /* The loops around the innermost test. */
  unsigned share;    /* 1 + the number of the size that holds its pollyufc_share_measure, or 0. */
  bool is_else;      /* The statement runs where the sampled test fails. */
  unsigned halvings; /* Further tests that are not sampled. Each is taken to pass half the time. */
};

struct pollyufc_statement {
  isl_id *id; /* Of its tuple in the schedule's domain, or in an extension node. */
  unsigned flops;
  unsigned phase;
  /* A statement without accesses that runs once at each visit to its phase. A phase without one
   * is visited once. */
  bool starts_phase;
  unsigned access_count;
  const struct pollyufc_access *accesses; /* In the order of execution. */
  struct pollyufc_condition condition;
  /* Only the tuner reads the rest. */
  isl_set *domain;
  struct pollyufc_operations operations;
  bool branches;        /* Some of its accesses depend on a test. */
  bool may_reassociate; /* The compile flags let LLVM split its sums among vector lanes. */
};

/* A view: whoever built it keeps all that it points to. */
struct pollyufc_nest {
  isl_schedule *schedule;
  unsigned size_count;
  isl_id *const *sizes; /* Every parameter of the isl objects, and the factors of strides. */
  /* Bit s is set if size s is the mean length of a loop. Its value is then given in units of
   * 1 / POLLYUFC_MEAN_SCALE, though constraints and strides use it as a plain count. */
  uint32_t mean_sizes;
  /* For the tuner: each size that is no parameter, in terms of those that are; else NULL. */
  isl_pw_aff *const *derived_sizes;
  unsigned scalar_count;
  unsigned array_count;
  const struct pollyufc_array *arrays;
  unsigned statement_count;
  const struct pollyufc_statement *statements;
  unsigned phase_count;
};

/* What a size is taken to be until the program runs, where `loop_count` nested loops have such a
 * length: the data outgrow the caches, but not the memory. It is never a power of two, which would
 * bring conflicts that most sizes do not have. */
static inline int pollyufc_guess_size(unsigned loop_count) {
  static const int sizes[] = {3000, 3000, 3000, 1400, 360, 120, 72};
  enum { LAST = sizeof sizes / sizeof *sizes - 1 };
  return sizes[loop_count < LAST ? loop_count : (unsigned)LAST];
}

#endif
