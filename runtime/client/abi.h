/* What compiled objects and the runtime agree on. Objects outlive releases: a later version may
 * add fields at the end of the site, and must keep reading every earlier one. */
#ifndef POLLYUFC_CLIENT_ABI_H
#define POLLYUFC_CLIENT_ABI_H

#include <stdint.h>

enum { POLLYUFC_SITE_VERSION = 1 };

/* One for each region, in writable memory. It vanishes with its shared object. */
struct pollyufc_site {
  uint32_t version;
  uint32_t objective; /* An enum pollyufc_objective. */
  void *state;        /* The runtime's own; NULL in the object. */
  double max_slowdown_percent;
  const char *machine; /* The text of the profile named when compiling, or NULL. */
  const uint8_t *summary;
  const uint8_t *core_table; /* May be NULL. */
  uint32_t summary_bytes;
  uint32_t core_table_bytes;
  const char *function;
  const char *file;
  const uint32_t *phase_lines;   /* One for each phase; 0 where unknown. */
  const char *const *size_names; /* One for each size. */
  uint32_t size_count;
  uint32_t address_count; /* Of the summary's first arrays, whose addresses follow the sizes. */
  uint32_t fixed_cap_khz; /* From an annotation, or 0 to ask the model. */
  uint32_t is_parallel;   /* Whether any of its loops is divided among threads. */
  /* Bit p is set if an enter can start at phase p. It covers the phases up to the next such one. */
  uint32_t entry_phases;
  /* `function` and `file` each hold this many strings in a row, one for each phase. With 0 or 1,
   * the phases share one. */
  uint32_t place_count;
};

/* Starts a phase on the calling thread. `values` holds the sizes, then the address at which each
 * array starts, or 0 where that is not known yet. `threads` is the size of the team that runs the
 * parallel loops; only one of its members calls. The nests of one region may each have their own
 * enter and exit, with the same values. Neither this nor the calls below change errno or the
 * floating-point environment. Returns the first stride for pollyufc_progress, which may be
 * ignored. */
int64_t pollyufc_site_enter(struct pollyufc_site *site, const int64_t *values, uint32_t phase,
                            uint32_t threads);

/* Moves to another phase. Does nothing unless this thread's innermost region is `site`. */
void pollyufc_site_switch(struct pollyufc_site *site, uint32_t phase);

/* Leaves the region. Does nothing unless this thread is in it. */
void pollyufc_site_exit(struct pollyufc_site *site);

/* A loop or a call that no model fits. In writable memory. The object's code is:
 *
 *   int64_t left = *mark.gate ? pollyufc_mark_enter(&mark, threads) : 0;
 *   for (...) {
 *     ...
 *     if (--left == 0)
 *       left = pollyufc_progress(&mark.site);
 *   }
 *   if (left > 0)
 *     pollyufc_mark_exit(&mark);
 *
 * Both loads of the gate are relaxed and atomic. The runtime points it at a word of its own, which
 * it clears while the mark is too short to time. */
struct pollyufc_mark {
  struct pollyufc_site site; /* Without a summary or sizes, and with one phase. */
  const uint32_t *gate;      /* &site.version in the object. */
  const char *reason;        /* Why it is not modelled. Either may be NULL. */
  const char *advice;
};

/* `threads` is the size of a team that the marked code starts, or 1. Returns the first stride, or 0
 * if the entry is not timed. Marks nest with each other, with regions and with waits. */
int64_t pollyufc_mark_enter(struct pollyufc_mark *mark, uint32_t threads);

/* Also leaves the marks within it whose exits were missed. */
void pollyufc_mark_exit(struct pollyufc_mark *mark);

/* Says that the outermost loop of a site or a mark has done as many more iterations as the last
 * stride. Returns the next, which is at least 1. */
int64_t pollyufc_progress(struct pollyufc_site *site);

/* Says that an exception or a longjmp has landed in the caller. Objects refer to it weakly. */
void pollyufc_unwound(void);

/* Says that the program is about to end without its destructors, as by _exit or exec, so that the
 * trace must be written now. It may still go on. Objects refer to it weakly. */
void pollyufc_flush(void);

/* A routine of model/library/routines.def that an object calls. In writable memory. */
struct pollyufc_callee {
  const char *symbol;
  /* The addresses of the symbols that pollyufc_routine_query names; NULL where there is none. */
  void (*queries[8])(void);
  uint64_t state[6]; /* The runtime's own; 0 in the object. */
};

/* One call to it, in the caller's frame. */
struct pollyufc_library_call {
  struct pollyufc_callee *callee;
  struct pollyufc_site *site; /* Without a summary. NULL unless the routine makes a region. */
  const uint64_t *words;      /* The arguments that are integers or pointers. */
  uint64_t beta;              /* The bits of the second that is a real number. */
  uint64_t result;            /* For the exit, if it is a pointer. */
  uint64_t state;             /* The runtime's own. */
};

/* Before and after the call. They read what the routine itself is certain to read. */
void pollyufc_library_enter(struct pollyufc_library_call *call);
void pollyufc_library_exit(struct pollyufc_library_call *call);

/* The calling thread waits from now on: for a message, a barrier, a timer or a device. It may first
 * have to move `bytes`, which is not waiting; 0 where none are known. Waits do not nest: a second
 * begin replaces the first. One may last without an end, as an idle OpenMP worker's does, or one
 * that a longjmp has left, so entering a region ends it too. */
void pollyufc_wait_begin(uint64_t bytes);

/* Does nothing unless the thread waits. */
void pollyufc_wait_end(void);

#endif
