/* A traffic model, a governor and a clock that a test controls. */
#ifndef POLLYUFC_TEST_UNIT_CLIENT_FAKES_H
#define POLLYUFC_TEST_UNIT_CLIENT_FAKES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A summary is a string with a letter for each phase: 'c' computes, and 'b' streams. There are two
 * sizes, and each phase has the second less the first for its operations. */
enum { FAKE_SIZES = 2, FAKE_EVALUATION_NS = 100 * 1000 };

struct fake {
  _Atomic int64_t now_ns;
  _Atomic int64_t stolen_ns; /* The part of that time in which the thread had no CPU. */
  _Atomic int64_t stall_ns;  /* For which each reading of the process's CPU time loses the CPU. */
  _Atomic int64_t hidden_ns; /* Of evaluations that took only the thread's CPU time. */
  atomic_bool hides_evaluations; /* They take only CPU time. */
  atomic_uint clock_reads;
  atomic_uint bounds;
  atomic_uint evaluations;
  _Atomic uint64_t warm_arrays; /* Of the last evaluation. */
  atomic_uint requests;
  atomic_uint neighbour_threads;
  _Atomic int64_t until_ns;
  _Atomic int64_t wait_ns;
  _Atomic uint32_t request_hash; /* Of all requests so far. */
  _Atomic uint32_t request_khz;  /* 0 after a release. */
  _Atomic uint32_t applied_khz;  /* The last request; 0 if that was for no cap. */
  /* The limit follows a request only in fake_governor_step, and as late as a real one does. */
  bool is_slow;
  uint32_t floor_khz; /* Another job asks for this. */
};

extern struct fake fake;

/* Has the calling thread forget what it has run. */
void fake_thread_reset(void);

/* Returns for how long the limit now stays, unless the request changes. */
int64_t fake_governor_step(void);

#endif
