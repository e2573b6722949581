/* The facts that the search works on: each statement's loops, trip counts and address steps as
 * plain numbers at the assumed sizes, and the dependences between each pair of statements. */
#ifndef POLLYUFC_TUNING_STUDY_H
#define POLLYUFC_TUNING_STUDY_H

#include "tuning/problem.h"

enum { MAX_STATEMENTS = POLLYUFC_TUNING_MAX_STATEMENTS, MAX_DEPTH = POLLYUFC_TUNING_MAX_DEPTH };

/* A set of statements, by their places in the source. */
typedef uint64_t pollyufc_group;

static inline pollyufc_group pollyufc_group_of(unsigned statement) { return 1ull << statement; }
static inline bool pollyufc_group_has(pollyufc_group group, unsigned statement) {
  return group >> statement & 1;
}
static inline unsigned pollyufc_group_first(pollyufc_group group) { return __builtin_ctzll(group); }
static inline pollyufc_group pollyufc_group_rest(pollyufc_group group) {
  return group & (group - 1);
}

/* An operand's address, in bytes: `offset` plus each coordinate times its step. */
struct pollyufc_reference {
  const struct pollyufc_operand *operand;
  unsigned bytes;
  bool is_scalar;
  bool is_irregular; /* The address is no such sum, and the steps only tell what it depends on. */
  bool outgrows_l2;  /* Over all the statement's instances. */
  double offset;
  double steps[MAX_DEPTH];
};

/* Polly counts each loop from zero, which shears a loop like for (j = i; j < n; j++). Coordinates
 * undo that: coordinate d is iterator d plus lean[d][e] times each outer iterator e. */
struct pollyufc_subject {
  const struct pollyufc_body *body;
  unsigned depth;
  unsigned loops[MAX_DEPTH]; /* Statements in the same loop have the same number. */
  int lean[MAX_DEPTH][MAX_DEPTH];
  double extents[MAX_DEPTH]; /* Of the bounding box. */
  double trips[MAX_DEPTH];   /* The mean, with all other coordinates fixed. */
  bool is_fixed[MAX_DEPTH];  /* It runs from 0 to a constant. */
  double instances;
  struct pollyufc_reference *references; /* One for each operand. */
};

struct pollyufc_edge {
  unsigned source;
  unsigned target;
  /* At each level, the dependences that no loop outside it carries; NULL if there are none. */
  isl_map *pairs[MAX_DEPTH + 1];
};

struct pollyufc_study {
  const struct pollyufc_problem *problem;
  isl_ctx *ctx;
  isl_set *sizes;
  unsigned subject_count;
  struct pollyufc_subject subjects[MAX_STATEMENTS];
  unsigned edge_count;
  struct pollyufc_edge *edges;
};

/* NULL on an error, and past the limits of problem.h. */
struct pollyufc_study *pollyufc_study_make(const struct pollyufc_problem *problem);
void pollyufc_study_free(struct pollyufc_study *study);

/* The bytes between elements that are one apart in a dimension, at the assumed sizes. */
double pollyufc_study_stride_bytes(const struct pollyufc_study *study, unsigned storage,
                                   unsigned dimension);

__isl_give isl_aff *pollyufc_subject_coordinate(const struct pollyufc_subject *subject,
                                                unsigned dimension);

/* Turns a step of the iterators into one of the coordinates. */
void pollyufc_subject_straighten(const struct pollyufc_subject *subject, int step[MAX_DEPTH]);

/* The bytes by which a step of the coordinates moves the address. */
double pollyufc_reference_step(const struct pollyufc_reference *reference,
                               const int step[MAX_DEPTH]);

/* Whether two references are to the same array and stay a constant distance apart. */
bool pollyufc_reference_is_parallel(const struct pollyufc_reference *a,
                                    const struct pollyufc_reference *b);

/* The dependences of an edge that lie within the group and within one run of the loop at `level`.
 */
static inline __isl_keep isl_map *pollyufc_edge_within(const struct pollyufc_edge *edge,
                                                       pollyufc_group group, unsigned level) {
  bool inside = pollyufc_group_has(group, edge->source) && pollyufc_group_has(group, edge->target);
  return inside ? edge->pairs[level] : NULL;
}

__isl_give isl_union_set *pollyufc_group_domain(const struct pollyufc_study *study,
                                                pollyufc_group group);

/* Of the group's deepest statements, the one with the most instances. */
const struct pollyufc_subject *pollyufc_group_leader(const struct pollyufc_study *study,
                                                     pollyufc_group group);

/* The statements of the group that lie in the same loop at `level` as `statement`. */
pollyufc_group pollyufc_group_in_loop(const struct pollyufc_study *study, pollyufc_group group,
                                      unsigned statement, unsigned level);

/* Whether all statements have the same innermost loop. */
bool pollyufc_group_is_perfect(const struct pollyufc_study *study, pollyufc_group group);

bool pollyufc_group_writes(const struct pollyufc_study *study, pollyufc_group group,
                           unsigned storage);

#endif
