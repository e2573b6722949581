/* A summary in memory. format.h says what its parts mean. */
#ifndef POLLYUFC_MODEL_TRAFFIC_DECODED_H
#define POLLYUFC_MODEL_TRAFFIC_DECODED_H

#include "model/traffic/arena.h"
#include "model/traffic/format.h"

#include <stdbool.h>

struct term {
  int64_t coefficient;
  unsigned index;
};

struct terms {
  struct term *items;
  unsigned count;
};

enum { NO_SLOT = 255 };

/* A piece's slots are its variables, followed by its distinct sums of several variables. In a
 * constraint or a member, `variables` equals `scale` times one slot. */
struct affine {
  struct terms variables, sizes;
  int64_t constant;
  int64_t scale;
  unsigned slot;
};

struct member {
  struct affine value;
  int64_t pitch;
  uint32_t moved;
  unsigned flags;
};

struct access {
  struct affine *subscripts;
  unsigned array, bytes;
  bool is_write, is_streaming;
  uint32_t index_loops;
  unsigned locality;
};

struct sum {
  struct terms terms;
  struct terms links; /* The same value over slots: i + j - 32 t is the sum i + j, less 32 t. */
  uint32_t variables;
};

struct piece {
  unsigned statement;
  bool counts_instances; /* False where it only carries an access that some instances make. */
  bool repeats_domain;   /* That of the piece before it. */
  unsigned variable_count, domain_variable_count;
  unsigned constraint_count, domain_constraint_count;
  unsigned sum_count, domain_sum_count;
  unsigned shared_depth, depth;
  unsigned access_count;
  struct affine *constraints;
  struct sum *sums;
  uint64_t *sums_of; /* For each slot, a mask of the sums that it takes part in. */
  struct member *members;
  struct access *accesses;
  struct piece *next;
};

struct stride {
  int64_t bytes;
  unsigned factor_count;
  uint8_t factors[POLLYUFC_MAX_FACTORS];
  bool is_row_pointer;
};

struct array {
  unsigned rank;
  struct stride *strides;
};

struct condition {
  unsigned depth, share, halvings;
  bool is_else;
};

struct statement {
  unsigned flops, phase;
  bool starts_phase;
  struct condition condition;
};

struct pollyufc_summary {
  struct pollyufc_arena arena;
  bool is_coarse;
  uint32_t mean_sizes;
  unsigned size_count, array_count, statement_count, phase_count, piece_count, access_count;
  struct array *arrays;
  struct statement *statements;
  struct piece *pieces;
};

/* The part of an affine function that no variable changes. */
static inline double affine_offset(const struct affine *affine, const int64_t *sizes) {
  double offset = (double)affine->constant;
  for (unsigned i = 0; i < affine->sizes.count; i++)
    offset += (double)affine->sizes.items[i].coefficient * sizes[affine->sizes.items[i].index];
  return offset;
}

#endif
