/* Places the statements of a set in one common space of loops, without isl's scheduler, and sums
 * up their dependences there as distance vectors. Questions about loop orders are then answered
 * with plain integers. */
#ifndef POLLYUFC_TUNING_BAND_H
#define POLLYUFC_TUNING_BAND_H

#include "tuning/scop.h"

/* Bounds on the distances of the dependences between two statements that one member carries. They
 * are clamped to -1, 0 and 1, as only their signs matter. */
struct pollyufc_distance {
  unsigned source;
  unsigned target;
  int lowest[MAX_DEPTH];
  int highest[MAX_DEPTH];
};

/* Members are numbered from `level` up to `depth`; the loops outside keep their order. Member r of
 * statement s is its coordinate permutation[s][r] (or 0 where that is -1), plus shifts[s][r], plus
 * skews[r][q] times each earlier member q. The deepest statements have coordinate r in member r. */
struct pollyufc_band {
  const struct pollyufc_scop *scop;
  pollyufc_stmt_set set;
  const struct pollyufc_stmt *dominant;
  unsigned level;
  unsigned depth;
  bool is_skewed;
  bool is_splittable; /* The last member carries dependences, but only through one iteration. */
  int permutation[MAX_STATEMENTS][MAX_DEPTH];
  int shifts[MAX_STATEMENTS][MAX_DEPTH];
  int skews[MAX_DEPTH][MAX_DEPTH];
  unsigned distance_count;
  struct pollyufc_distance distances[];
};

enum pollyufc_band_kind {
  POLLYUFC_BAND_SOURCE,  /* The loops of a perfect nest, as they are. */
  POLLYUFC_BAND_SHIFTED, /* Members in which no dependence runs backwards. */
  POLLYUFC_BAND_SKEWED,  /* The same, where that takes skewing. */
  /* Skewed once more, so that the rows that are jammed into one trip do not wait for each other. */
  POLLYUFC_BAND_WAVEFRONT,
};

/* NULL if there is no such band. */
struct pollyufc_band *pollyufc_band_find(const struct pollyufc_scop *scop, pollyufc_stmt_set set,
                                         unsigned level, enum pollyufc_band_kind kind);

/* Members up to `depth` in which no dependence runs backwards, where each loop at `level` is
 * shifted as a whole. NULL if there are none. This band has no distances. */
struct pollyufc_band *pollyufc_band_align(const struct pollyufc_scop *scop, pollyufc_stmt_set set,
                                          unsigned level, unsigned depth);

/* A member of one statement, as a function of its iterators. Members outside the band are
 * coordinates. */
__isl_give isl_aff *pollyufc_band_member(const struct pollyufc_band *band, unsigned statement,
                                         unsigned member);

/* All members of one statement, from member 0: { S[t, i] -> [t, 2t + i + 1] }. */
__isl_give isl_multi_aff *pollyufc_band_members(const struct pollyufc_band *band,
                                                unsigned statement);

static inline __isl_give isl_map *pollyufc_band_map(const struct pollyufc_band *band,
                                                    unsigned statement) {
  return isl_map_from_multi_aff(pollyufc_band_members(band, statement));
}

/* How the coordinates of the deepest statements change when only this member advances by one. */
void pollyufc_band_step(const struct pollyufc_band *band, unsigned member, int step[MAX_DEPTH]);

/* A loop over the values of a member, or over blocks of `size` values. */
struct pollyufc_loop {
  unsigned member;
  unsigned size;
};

struct pollyufc_loops {
  unsigned count;
  struct pollyufc_loop loops[4 * MAX_DEPTH];
};

static inline void pollyufc_loops_add(struct pollyufc_loops *loops, unsigned member,
                                      unsigned size) {
  POLLYUFC_ASSERT(loops->count < 4 * MAX_DEPTH && member < MAX_DEPTH && size > 0);
  loops->loops[loops->count++] = (struct pollyufc_loop){member, size};
}

/* Whether nesting the loops in this order runs no dependence backwards. */
bool pollyufc_band_permits(const struct pollyufc_band *band, const struct pollyufc_loops *loops);

/* Whether the loop at `position` may carry a dependence between statements of `among`. */
bool pollyufc_band_carries(const struct pollyufc_band *band, const struct pollyufc_loops *loops,
                           unsigned position, pollyufc_stmt_set among);

#endif
