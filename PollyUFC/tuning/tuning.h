/* Chooses the schedule of a SCoP: builds a few candidates for each of its loop nests, prices them
 * with the cache and roofline models, and checks the winner against the dependences. */
#ifndef POLLYUFC_TUNING_TUNING_H
#define POLLYUFC_TUNING_TUNING_H

#include "tuning/input.h"

#include <isl/schedule_node.h>
#include <stdio.h>

/* From the simplest to the most elaborate. */
enum pollyufc_strategy {
  POLLYUFC_STRATEGY_ORIGINAL,
  POLLYUFC_STRATEGY_INTERCHANGED,
  POLLYUFC_STRATEGY_JAMMED,
  POLLYUFC_STRATEGY_STRIP_MINED,
  POLLYUFC_STRATEGY_TILED,
  POLLYUFC_STRATEGY_PACKED,
  POLLYUFC_STRATEGY_TILED_TWICE,
  POLLYUFC_STRATEGY_TIME_TILED,
  POLLYUFC_STRATEGY_FUSED,
  POLLYUFC_STRATEGY_BLOCKED,
  POLLYUFC_STRATEGY_POLLY,
  POLLYUFC_STRATEGY_COUNT,
};

const char *pollyufc_strategy_name(enum pollyufc_strategy strategy);

enum pollyufc_isolation {
  POLLYUFC_ISOLATION_AUTO, /* Where it pays. */
  POLLYUFC_ISOLATION_ALWAYS,
  POLLYUFC_ISOLATION_NEVER,
};

/* What was proved about an innermost loop, which LLVM could not prove by itself. */
struct pollyufc_loop_facts {
  bool independent; /* No two iterations touch the same element, unless both read it. */
  /* If not 0: an iteration stores to this many addresses, `reloads` of its loads read one of them,
   * and in one run of the loop nothing else overlaps with any of them. */
  unsigned stored_addresses;
  unsigned reloads;
  unsigned lanes;   /* The vector width that the tuner counted on; 0 if LLVM knows best. */
  bool is_leftover; /* It runs too little to be worth much code. */
  /* If not 0, the loop is not innermost: it runs over the columns of a micro-kernel's block, which
   * fit in this many vectors. The addresses are those of the loop within. */
  unsigned vectors;
};

/* The steps that only the compiler can take. */
struct pollyufc_tuning_hooks {
  /* A mark for the band of an innermost loop. */
  __isl_give isl_id *(*mark_loop)(void *user, const struct pollyufc_loop_facts *facts);
  /* Polly's schedule, or NULL. It is asked for only where the tuner's own search falls short. */
  __isl_give isl_schedule *(*schedule_with_polly)(void *user);
  void *user;
};

/* All zeros are the defaults. */
struct pollyufc_tuning_options {
  enum pollyufc_isolation first_level;
  enum pollyufc_isolation second_level;
  enum pollyufc_isolation register_level;
  bool forces_strategy; /* Take `strategy` wherever it applies, whatever its price. */
  enum pollyufc_strategy strategy;
  unsigned long quota; /* isl operations for each step. */
  struct pollyufc_tuning_hooks hooks;
  FILE *debug; /* Gets each nest, its candidates and their prices; or NULL. */
};

/* An access that is read from a small buffer, which a new statement fills for each tile. */
struct pollyufc_pack {
  unsigned statement; /* In the nest. */
  unsigned access;
  unsigned reusing_member; /* Along which the access stays where it is. */
  unsigned position;       /* The copies run within this many of the kernel's loops. */
  unsigned rank;
  unsigned lengths[POLLYUFC_TUNING_MAX_DEPTH];
  isl_map *elements; /* The access's new relation. The buffer's tuple has no name. */
  isl_set *copies;   /* The instances of the new statement, as the schedule names them. */
  isl_map *source;
  isl_map *target;
  isl_set *profitable; /* At other sizes the access is better read in place. NULL for all. */
};

enum { POLLYUFC_TUNING_MAX_PACKS = 16 };

struct pollyufc_packs {
  unsigned count;
  struct pollyufc_pack packs[POLLYUFC_TUNING_MAX_PACKS];
};

struct pollyufc_choice {
  isl_schedule *schedule; /* NULL to keep the original order. */
  /* The same loops without the split into complete and partial tiles, which moves no traffic. */
  isl_schedule *modelled;
  isl_set *profitable; /* Outside these sizes the original order has to run. NULL for all. */
  struct pollyufc_packs packs;
  unsigned strategies; /* Bit s is set if some nest follows strategy s. */
  /* Predicted time of the whole SCoP with this strategy wherever it was tried, and the chosen one
   * elsewhere; 0 if it was tried nowhere. */
  double seconds[POLLYUFC_STRATEGY_COUNT];
  double chosen_seconds;
  int64_t sizes[POLLYUFC_MAX_SIZES]; /* Of the nest, in these times. */
  int assumed_length; /* Of the loops with run-time bounds, in these times; 0 if there are none. */
  const char *note;   /* Why the search was cut short, or NULL. */
};

/* Never fails: at worst the choice is the original order, with a note. The isl context's quota and
 * error handling are left as they were found. */
struct pollyufc_choice pollyufc_tune(const struct pollyufc_tuning_input *input,
                                     const struct pollyufc_tuning_options *options);
void pollyufc_choice_clear(struct pollyufc_choice *choice);

/* Why Polly's own optimizer would take many seconds over this SCoP, or NULL if it would not. */
const char *pollyufc_predict_stall(const struct pollyufc_tuning_input *input,
                                   bool matches_patterns);

/* Has threads divide a member of the band at `node`. Returns the new mark above it. */
__isl_give isl_schedule_node *pollyufc_mark_parallel(__isl_take isl_schedule_node *node,
                                                     unsigned member);

/* The number of loops around the one that such a mark means. */
unsigned pollyufc_parallel_mark_depth(__isl_keep isl_id *mark);

#endif
