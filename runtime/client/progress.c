#include "client/progress.h"

#include "client/state.h"
#include "support/clock.h"

enum {
  REPORT_NS = POLLYUFC_MS / 2,
  OWN_BLOCK_NS = 64 * POLLYUFC_MS,   /* Most of it runs under the limit that it asks for. */
  MIXED_BLOCK_NS = 24 * POLLYUFC_MS, /* Some fit into a turn of the mix. */
  /* Whole executions are the better unit where they repeat soon enough: iterations may be unlike,
   * or may only poll. */
  WHOLE_NS = POLLYUFC_SECOND,
  FASTEST_GROWTH = 8,
};

static const int64_t LONGEST_STRIDE = INT64_C(1) << 30;

struct pollyufc_counted_loop pollyufc_loop_start(int64_t stride, int64_t usual_ns, int64_t now_ns) {
  int64_t delay_ns = usual_ns >= WHOLE_NS ? 0 : WHOLE_NS / 2 + (usual_ns > 0 ? 3 * usual_ns : 0);
  return (struct pollyufc_counted_loop){.stride = stride > 1 ? stride : 1,
                                        .report_ns = now_ns,
                                        .counts_ns = now_ns + delay_ns,
                                        .block_ns = now_ns};
}

static int64_t stride_fit(int64_t stride, int64_t elapsed_ns, int64_t growth) {
  int64_t fitting = stride * REPORT_NS * pollyufc_state.thrift / (elapsed_ns > 0 ? elapsed_ns : 1);
  int64_t most = growth * stride < LONGEST_STRIDE ? growth * stride : LONGEST_STRIDE;
  return fitting < 1 ? 1 : fitting < most ? fitting : most;
}

bool pollyufc_loop_report(struct pollyufc_counted_loop *loop, bool has_own_cap, int64_t now_ns) {
  int64_t elapsed_ns = now_ns - loop->report_ns;
  loop->iterations += (double)loop->stride;
  loop->iteration_ns = 1 + elapsed_ns / loop->stride;
  loop->stride = stride_fit(loop->stride, elapsed_ns, FASTEST_GROWTH);
  loop->report_ns = now_ns;
  loop->is_counting |= loop->counts_ns == loop->block_ns;
  return loop->is_counting
             ? now_ns - loop->block_ns >= (has_own_cap ? OWN_BLOCK_NS : MIXED_BLOCK_NS)
             : now_ns >= loop->counts_ns;
}

double pollyufc_loop_next_block(struct pollyufc_counted_loop *loop, int64_t now_ns) {
  double iterations = loop->is_counting ? loop->iterations : 0;
  loop->is_counting = true;
  loop->block_ns = now_ns;
  loop->iterations = 0;
  return iterations;
}

int64_t pollyufc_loop_last_stride(const struct pollyufc_counted_loop *loop, int64_t now_ns) {
  return stride_fit(loop->stride, now_ns - loop->report_ns, 1);
}
