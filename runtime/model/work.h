/* What a statement, a phase or a region does: the figures that the traffic model hands to the
 * roofline model. Counts are doubles, so that huge sizes saturate and never wrap. */
#ifndef POLLYUFC_MODEL_WORK_H
#define POLLYUFC_MODEL_WORK_H

enum { POLLYUFC_MAX_LEVELS = 4 };

enum { POLLYUFC_PAGE_BYTES = 4096 };

/* In cache lines, summed over all threads. */
struct pollyufc_level_traffic {
  double misses; /* compulsory + capacity + conflict; includes write-allocate fills */
  double compulsory;
  double capacity;
  double conflict;
  double writebacks;
  double strided_misses;  /* Those of the misses that no next-line prefetcher can foresee. */
  double indirect_misses; /* Others of them, whose addresses come from data and follow no line. */
};

struct pollyufc_work {
  double instances;    /* Executions of the statements. */
  double loop_entries; /* Starts of the innermost loop around them. */
  double flops;
  double accesses; /* Loads and stores of elements. */
  /* Threads that share the work, allowing for imbalance: the total over the busiest thread's share.
   * 1 for serial code. */
  double threads;
  /* Cycles with every load a hit, summed over all threads; 0 where they are not known. */
  double core_cycles;
  struct pollyufc_level_traffic caches[POLLYUFC_MAX_LEVELS];
  double page_misses; /* In the last TLB; 0 where they were not counted. */
};

#endif
