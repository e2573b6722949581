/* The reuse pairs of one array that one node of the schedule tree carries.
 *
 * A loop carries the pairs whose accesses are in different iterations of it, and a sequence those
 * whose accesses are in different children. At a sampled iteration, the number of pairs is the
 * overlap of two footprints. A probe then takes one of them, and finds its reuse distance. */
#ifndef POLLYUFC_MODEL_TRAFFIC_STRATUM_H
#define POLLYUFC_MODEL_TRAFFIC_STRATUM_H

#include "model/traffic/eviction.h"

enum carrier {
  CARRIER_NONE,       /* First touches. */
  CARRIER_REPETITION, /* First touches of an array that the region's last run left behind. */
  CARRIER_LOOP,
  CARRIER_SEQUENCE,
};

/* Sums over the points of a lattice. */
struct lattice_sums {
  unsigned points;
  double sum, squares;
  long effort;
};

/* Sums over the probes at one level, each weighted by its pairs. */
struct level_sums {
  struct outcome sum;
  double squares;
  double closeness; /* How near a probe came to the other outcome, from 0 to 1. */
};

struct stratum {
  enum carrier carrier;
  unsigned array;
  unsigned depth; /* Of the loops around the carrier. */
  struct selection selection;
  bool counts_misses, counts_writebacks;
  int64_t alignment;        /* The loops move the array's addresses by multiples of this. */
  unsigned reference_count; /* That can make a pair's second access. */
  bool may_slant;           /* One of them may. */

  bool is_near, is_far; /* Pairs were seen that span one iteration, and more. */
  struct lattice_sums pairs;
  double *pairs_by_part; /* For the parts of the second accesses. */
  double strided_pairs, indirect_pairs;
  struct lattice_sums probes; /* Its sum is that of the pairs at which a probe succeeded. */
  struct level_sums levels[POLLYUFC_MAX_LEVELS];
  struct stratum *next;
};

/* Memory that all samples share. */
struct workspace {
  struct footprint earlier, later, carried;
  struct window window;
  struct pollyufc_range *scratch;
};

/* These two fail without memory. */
bool pollyufc_workspace_create(struct sized_nest *nest, struct workspace *workspace);

/* Lists the strata, outermost first. */
bool pollyufc_strata_list(struct sized_nest *nest, struct stratum **strata, unsigned *count);

/* Moves on to the next lattice, for the number of pairs alone or for the probes. */
void pollyufc_stratum_refine(struct sized_nest *nest, struct workspace *workspace,
                             struct stratum *stratum, bool probes);

#endif
