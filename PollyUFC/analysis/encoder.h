/* Writes a summary in the format of model/traffic/format.h. */
#ifndef POLLYUFC_ANALYSIS_ENCODER_H
#define POLLYUFC_ANALYSIS_ENCODER_H

#include "analysis/matrix.h"

#include <stdio.h>

/* A loop around a piece. Without a value, its counter is one of the extension's. */
struct pollyufc_piece_loop {
  isl_aff *value;
  unsigned flags;
};

struct pollyufc_piece_access {
  const struct pollyufc_access *access;
  isl_multi_aff *subscripts;
};

/* A view: whoever built it keeps all that it points to. */
struct pollyufc_piece {
  unsigned statement;
  bool counts_instances;
  isl_basic_set *domain;
  isl_basic_map *extension; /* Or NULL. */
  unsigned shared_depth, depth;
  const struct pollyufc_piece_loop *loops;
  unsigned access_count;
  const struct pollyufc_piece_access *accesses;
};

void pollyufc_encode_header(FILE *out, const struct pollyufc_nest *nest, bool is_coarse);

/* Iterators that no loop runs over get loops of their own, inside the others. Writes nothing when
 * it fails. */
bool pollyufc_encode_piece(FILE *out, struct pollyufc_matrix *matrix,
                           const struct pollyufc_piece *piece);

/* A piece for a statement of which nothing is known: one instance, without accesses. */
void pollyufc_encode_unknown(FILE *out, unsigned statement);

void pollyufc_encode_end(FILE *out);

#endif
