/* What the tuner is given. It is a view: whoever built it keeps all that it points to. */
#ifndef POLLYUFC_TUNING_INPUT_H
#define POLLYUFC_TUNING_INPUT_H

#include "analysis/nest.h"
#include "model/profile/machine.h"
#include "model/traffic/format.h"

#include <isl/space.h>
#include <isl/union_map.h>

/* Limits past which a SCoP keeps its order. */
enum { POLLYUFC_TUNING_MAX_STATEMENTS = 64, POLLYUFC_TUNING_MAX_DEPTH = 8 };

/* What the code is compiled for, which may be less than the machine has. */
struct pollyufc_target {
  unsigned vector_bytes;        /* 0 where loops will not be vectorised. */
  unsigned widest_vector_bytes; /* For a micro-kernel. LLVM may prefer less. */
  unsigned registers;
  bool has_fma;
  unsigned buffer_bytes; /* Of the largest array that a schedule may add. */
  unsigned threads;      /* 1 unless loops may be divided among threads. */
};

struct pollyufc_tuning_input {
  /* Its schedule is the source's: one band member for each loop, which is the statements' iterator
   * at its depth. */
  const struct pollyufc_nest *nest;
  isl_union_map *dependences; /* All of them, those of reductions too. */
  isl_union_map *flow;        /* Those from a write to a read. */
  isl_set *context;           /* Values that the parameters can have. */
  struct pollyufc_target target;
  const struct pollyufc_machine *machine;
  uint64_t
      window_users; /* A bit for each statement of the nest that uses a window; see expand.h. */
  bool is_sweeps;   /* Its loops are known to be in their best order; see sweeps.h. */
};

#endif
