/* The iterations of a long loop: how often it reports, and the blocks in which it is timed. */
#ifndef POLLYUFC_CLIENT_PROGRESS_H
#define POLLYUFC_CLIENT_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct pollyufc_counted_loop {
  int64_t stride;
  int64_t report_ns;    /* When it last reported, or started. */
  int64_t iteration_ns; /* By its last report; 0 before the first. */
  int64_t counts_ns;    /* From then on its blocks are timed, and the whole execution is not. */
  bool is_counting;
  int64_t block_ns;  /* When the block started. */
  double iterations; /* In the block. */
};

/* `usual_ns` is what an execution has taken before, or negative. */
struct pollyufc_counted_loop pollyufc_loop_start(int64_t stride, int64_t usual_ns, int64_t now_ns);

/* It has done its stride, and gets a new one. Returns whether that ends a block. */
bool pollyufc_loop_report(struct pollyufc_counted_loop *loop, bool has_own_cap, int64_t now_ns);

/* Starts the next block. Returns the iterations of the last, or 0 if they were not counted. */
double pollyufc_loop_next_block(struct pollyufc_counted_loop *loop, int64_t now_ns);

/* The stride with which the next execution starts. */
int64_t pollyufc_loop_last_stride(const struct pollyufc_counted_loop *loop, int64_t now_ns);

#endif
