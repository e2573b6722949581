/* A SCoP as the search sees it: each statement's loops, trip counts and address steps as
 * plain numbers at the assumed sizes, and the dependences between each pair of statements. */
#ifndef POLLYUFC_TUNING_SCOP_H
#define POLLYUFC_TUNING_SCOP_H

#include "model/core/estimate.h"
#include "model/traffic/arena.h"
#include "support/assert.h"
#include "tuning/input.h"

enum { MAX_STATEMENTS = POLLYUFC_TUNING_MAX_STATEMENTS, MAX_DEPTH = POLLYUFC_TUNING_MAX_DEPTH };

/* A set of statements, by their places in the source. */
typedef uint64_t pollyufc_stmt_set;

static inline pollyufc_stmt_set pollyufc_stmts_of(unsigned statement) { return 1ull << statement; }
static inline bool pollyufc_stmts_has(pollyufc_stmt_set set, unsigned statement) {
  return set >> statement & 1;
}
static inline unsigned pollyufc_stmts_first(pollyufc_stmt_set set) {
  POLLYUFC_ASSERT(set != 0);
  return __builtin_ctzll(set);
}
static inline pollyufc_stmt_set pollyufc_stmts_rest(pollyufc_stmt_set set) {
  return set & (set - 1);
}

/* An access's address, in bytes: `offset` plus each coordinate times its step. */
struct pollyufc_reference {
  const struct pollyufc_access *access;
  unsigned bytes;
  bool is_scalar;
  bool is_irregular; /* The address is no such sum, and the steps only tell what it depends on. */
  unsigned outgrown_levels; /* The caches that cannot hold what all instances touch. */
  double offset;
  double steps[MAX_DEPTH];
};

/* Polly counts each loop from zero, which shears a loop like for (j = i; j < n; j++). Coordinates
 * undo that: coordinate d is iterator d plus skew[d][e] times each outer iterator e. */
struct pollyufc_stmt {
  const struct pollyufc_statement *source;
  isl_set *domain; /* The source's. */
  unsigned depth;
  unsigned loops[MAX_DEPTH]; /* Statements in the same loop have the same number. */
  int skew[MAX_DEPTH][MAX_DEPTH];
  double extents[MAX_DEPTH]; /* Of the bounding box. */
  double trips[MAX_DEPTH];   /* The mean, with all other coordinates fixed. */
  bool is_fixed[MAX_DEPTH];  /* It runs from 0 to a constant. */
  double instances;
  unsigned window; /* If not 0, its nest has to run in tiles of this side of its two outer loops. */
  struct pollyufc_reference *references; /* One for each access. */
};

struct pollyufc_edge {
  unsigned source;
  unsigned target;
  /* At each level, the dependences that no loop outside it carries; NULL if there are none. */
  isl_map *pairs[MAX_DEPTH + 1];
};

struct pollyufc_scop {
  const struct pollyufc_tuning_input *input;
  isl_ctx *ctx;
  struct pollyufc_core core;
  isl_set *sizes;                     /* The assumed ones. */
  int64_t values[POLLYUFC_MAX_SIZES]; /* The same, for each size of the nest. */
  unsigned stmt_count;
  struct pollyufc_stmt stmts[MAX_STATEMENTS];
  unsigned edge_count;
  struct pollyufc_edge *edges;
  struct pollyufc_arena *arena; /* Holds this, and all that the search makes but isl's objects. */
};

/* NULL on an error, and past the limits of input.h. */
struct pollyufc_scop *pollyufc_scop_make(const struct pollyufc_tuning_input *input,
                                         struct pollyufc_arena *arena);
void pollyufc_scop_clear(struct pollyufc_scop *scop);

/* Of the window that expand.h describes; 0 if the buffers are too small for one. */
unsigned pollyufc_window_side(const struct pollyufc_target *target);

/* { S[i, j] -> [i + j] } for the second loop above. */
__isl_give isl_aff *pollyufc_stmt_coordinate(const struct pollyufc_stmt *stmt, unsigned dimension);

/* The pairs that agree in their first `count` dimensions: { [i, j] -> [i, j'] } for 1. */
static inline __isl_give isl_map *pollyufc_same_outer(__isl_take isl_space *space, unsigned count) {
  isl_map *pairs = isl_map_universe(space);
  for (unsigned d = 0; d < count; d++)
    pairs = isl_map_equate(pairs, isl_dim_in, d, isl_dim_out, d);
  return pairs;
}

/* Turns a step of the iterators into one of the coordinates. */
void pollyufc_stmt_unskew(const struct pollyufc_stmt *stmt, int step[MAX_DEPTH]);

/* Whether its outermost loop writes the same elements in each iteration, as a time loop does. */
bool pollyufc_stmt_is_repeated(const struct pollyufc_stmt *stmt);

/* The bytes by which a step of the coordinates moves the address. */
double pollyufc_reference_step(const struct pollyufc_reference *reference,
                               const int step[MAX_DEPTH]);

/* Whether two references are to the same array and stay a constant distance apart. */
bool pollyufc_reference_is_parallel(const struct pollyufc_reference *a,
                                    const struct pollyufc_reference *b);

/* The dependences of an edge that lie within the set and within one run of the loop at `level`.
 */
static inline __isl_keep isl_map *pollyufc_edge_within(const struct pollyufc_edge *edge,
                                                       pollyufc_stmt_set set, unsigned level) {
  bool inside = pollyufc_stmts_has(set, edge->source) && pollyufc_stmts_has(set, edge->target);
  return inside ? edge->pairs[level] : NULL;
}

__isl_give isl_union_set *pollyufc_stmts_domain(const struct pollyufc_scop *scop,
                                                pollyufc_stmt_set set);

/* The statements that reach a node of a schedule. */
pollyufc_stmt_set pollyufc_stmts_at(const struct pollyufc_scop *scop,
                                    __isl_keep isl_schedule_node *node);

/* Of the set's deepest statements, the one with the most instances. */
const struct pollyufc_stmt *pollyufc_stmts_dominant(const struct pollyufc_scop *scop,
                                                    pollyufc_stmt_set set);

/* The statements of the set that lie in the same loop at `level` as `statement`. */
pollyufc_stmt_set pollyufc_stmts_in_loop(const struct pollyufc_scop *scop, pollyufc_stmt_set set,
                                         unsigned statement, unsigned level);

/* Whether all statements have the same innermost loop. */
bool pollyufc_stmts_is_perfect(const struct pollyufc_scop *scop, pollyufc_stmt_set set);

bool pollyufc_stmts_writes(const struct pollyufc_scop *scop, pollyufc_stmt_set set, unsigned array);

#endif
