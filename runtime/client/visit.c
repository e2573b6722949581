#include "client/visit.h"

#include "client/leg.h"
#include "client/process.h"
#include "client/thread.h"

#include <math.h>
#include <string.h>

enum {
  SAMPLE_NS = 100 * 1000, /* A lane times one entry in about this much of its own time. */
  LONGEST_PERIOD = 8192,
};

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

static bool sizes_equal(const struct pollyufc_record *record, const int64_t *a, const int64_t *b) {
  return !memcmp(a, b, record->size_count * sizeof *a);
}

static void lane_note_values(struct pollyufc_lane *lane, const int64_t *values) {
  memcpy(lane->values, values,
         (lane->record->size_count + lane->record->address_count) * sizeof *values);
  lane->has_values = true;
}

/* An array is warm if the last entry had the same sizes and the same address for it, and the
 * thread's other regions have not flushed the caches since. */
static uint64_t lane_warm_arrays(const struct pollyufc_thread *thread,
                                 const struct pollyufc_lane *lane, const int64_t *values) {
  const struct pollyufc_record *record = lane->record;
  const struct pollyufc_hierarchy *caches = &record->machine->hierarchy;
  if (!lane->has_values || !sizes_equal(record, values, lane->values))
    return 0;
  if (thread->traffic_bytes - lane->traffic_bytes > caches->levels[caches->level_count - 1].bytes)
    return 0;
  uint64_t warm = 0;
  for (unsigned array = 0; array < record->address_count; array++) {
    int64_t address = values[record->size_count + array];
    warm |= (uint64_t)(address && address == lane->values[record->size_count + array]) << array;
  }
  return warm;
}

/* The job's ranks on this node times the threads that run the region, as far as the cores allow.
 * Threads count in powers of two, so that a pool that starts up asks few questions. */
static unsigned record_copies(const struct pollyufc_record *record, unsigned threads) {
  uint64_t callers = 1;
  while (callers < atomic_load_explicit(&record->thread_count, memory_order_relaxed))
    callers *= 2;
  int64_t copies =
      smaller(callers * pollyufc_process.settings.node_ranks, record->machine->cores / threads);
  return copies > 1 ? copies : 1;
}

/* The shorter of the last two times, since one may hold a page fault or a preemption. The model
 * stands in for those that are missing. */
static int64_t frame_expected_ns(const struct pollyufc_frame *frame) {
  double seconds = frame->answer ? frame->answer->seconds * frame->scale : 0;
  int64_t predicted_ns = (int64_t)fmin(seconds * 1e9, 1e18);
  const int64_t *recent_ns = frame->lane->recent_ns;
  return smaller(recent_ns[0] < 0 ? predicted_ns : recent_ns[0],
                 recent_ns[1] < 0 ? predicted_ns : recent_ns[1]);
}

static bool frame_is_long(const struct pollyufc_frame *frame) {
  return pollyufc_change_pays(frame->record->machine, frame_expected_ns(frame) * 1e-9);
}

static void frame_answer(struct pollyufc_frame *frame, const struct pollyufc_question *question,
                         int64_t now_ns) {
  struct pollyufc_lane *lane = frame->lane;
  pollyufc_answer_update(&lane->answer, lane->record, question, now_ns);
  frame->answer = pollyufc_answer_retain(lane->answer);
  frame->fit = pollyufc_answer_fit(lane->record, frame->answer, question);
  if (frame->answer && frame->fit != POLLYUFC_FIT_EXACT)
    frame->scale = question->operations / fmax(frame->answer->question.operations, 1);
}

/* Whether the execution joins those that are mostly skipped: because its bound is small, or because
 * the same sizes have twice been seen to be quick. */
static bool lane_admit(struct pollyufc_lane *lane, const struct pollyufc_question *question) {
  if (question->operations < POLLYUFC_SHORT_OPERATIONS)
    return pollyufc_box_admit(&lane->box, lane->record, question->sizes);
  bool is_quick =
      lane->recent_ns[1] >= 0 && lane->recent_ns[0] + lane->recent_ns[1] < SAMPLE_NS / 2;
  if (is_quick)
    pollyufc_box_set(&lane->box, question->sizes, lane->record->size_count);
  return is_quick;
}

static void lane_note_sizes(struct pollyufc_lane *lane, const int64_t *sizes, uint32_t threads) {
  if (threads != lane->threads || !sizes_equal(lane->record, sizes, lane->timed_sizes))
    lane->recent_ns[0] = lane->recent_ns[1] = -1;
  lane->threads = threads;
  memcpy(lane->timed_sizes, sizes, lane->record->size_count * sizeof *sizes);
}

/* Fills in all but the leg. The model is asked only if its answer can matter. */
static void frame_plan(struct pollyufc_thread *thread, struct pollyufc_frame *frame,
                       const int64_t *values, uint32_t threads) {
  struct pollyufc_lane *lane = frame->lane;
  struct pollyufc_question question = {
      .sizes = values,
      .operations = pollyufc_record_bound_operations(lane->record, values),
      .threads = frame->threads,
      .copies = record_copies(lane->record, frame->threads),
      .warm_arrays = lane_warm_arrays(thread, lane, values),
  };
  lane_note_values(lane, values);
  lane_note_sizes(lane, values, threads);
  frame->in_box = frame->in_box || lane_admit(lane, &question);
  if (frame->in_box)
    frame->weight += atomic_exchange_explicit(&lane->skipped, 0, memory_order_relaxed);

  int64_t now_ns = pollyufc_clock_ns(CLOCK_MONOTONIC);
  bool is_dense = pollyufc_pace_is_dense(&thread->pace, now_ns);
  if (is_dense || pollyufc_process.tracing || question.operations >= POLLYUFC_SHORT_OPERATIONS ||
      frame_is_long(frame))
    frame_answer(frame, &question, now_ns);
  frame->is_long = frame_is_long(frame);
}

/* The next period. It starts small, and is jittered so that it cannot fall into step with a cycle
 * of sizes. */
static void lane_adapt_period(struct pollyufc_thread *thread, struct pollyufc_lane *lane,
                              int64_t elapsed_ns) {
  lane->typical_ns += (smaller(elapsed_ns, 2 * SAMPLE_NS) - lane->typical_ns) / 4;
  thread->random = thread->random * 1664525 + 1013904223;
  int64_t period = smaller(SAMPLE_NS / (lane->typical_ns + 1), LONGEST_PERIOD);
  period = period * (192 + (thread->random >> 25)) / 256;
  lane->period = elapsed_ns > SAMPLE_NS ? 1 : smaller(period, 2 * lane->period) + 1;
}

static void frame_close(struct pollyufc_thread *thread, int64_t now_ns) {
  struct pollyufc_frame *frame = &thread->frames[thread->depth - 1];
  struct pollyufc_lane *lane = frame->lane;
  pollyufc_leg_finish(thread, frame, now_ns, true);
  thread->depth--;
  if (frame->request_khz)
    pollyufc_leg_resume_outer(thread);

  lane->recent_ns[1] = lane->recent_ns[0];
  lane->recent_ns[0] = now_ns - frame->start_ns;
  lane->traffic_bytes = thread->traffic_bytes;
  if (frame->in_box) {
    lane->timed_ns = now_ns;
    lane_adapt_period(thread, lane, now_ns - frame->start_ns);
  }
  pollyufc_answer_release(frame->answer);
}

__attribute__((noinline)) static void frames_close(struct pollyufc_thread *thread, unsigned depth) {
  int64_t now_ns = pollyufc_clock_ns(CLOCK_MONOTONIC);
  while (thread->depth > depth)
    frame_close(thread, now_ns);
}

/* An exception or a longjmp can pass over an exit. A frame is known to be dead when the stack has
 * unwound to it. A marked region may be begun in a helper that returns, so that holds for it only
 * when it is begun again. */
static void frames_close_dead(struct pollyufc_thread *thread, const struct pollyufc_record *record,
                              uintptr_t stack) {
  for (unsigned depth = 0; depth < thread->depth; depth++) {
    const struct pollyufc_frame *frame = &thread->frames[depth];
    if (stack >= frame->stack && (frame->record->summary || frame->record == record))
      frames_close(thread, depth);
  }
}

/* The entry before a timed one only leaves its addresses, to tell warm from cold. */
static bool lane_prime(struct pollyufc_lane *lane, const int64_t *values) {
  lane->is_primed = lane->period > 1 && !lane->is_primed;
  if (lane->is_primed) {
    lane_note_values(lane, values);
    lane->skipped++;
  }
  return lane->is_primed;
}

__attribute__((noinline)) static uint64_t frame_open(struct pollyufc_thread *thread,
                                                     struct pollyufc_lane *lane,
                                                     const int64_t *values, uint32_t threads,
                                                     uintptr_t stack) {
  frames_close_dead(thread, lane->record, stack);
  bool in_box =
      lane->box.is_set && pollyufc_box_holds(&lane->box, values, lane->record->size_count);
  if (thread->depth == POLLYUFC_MAX_DEPTH ||
      (in_box && threads == lane->threads && lane_prime(lane, values)))
    return 0;

  struct pollyufc_frame *frame = &thread->frames[thread->depth];
  *frame = (struct pollyufc_frame){.lane = lane,
                                   .record = lane->record,
                                   .stack = stack,
                                   .serial = ++thread->serial,
                                   .scale = 1,
                                   .in_box = in_box,
                                   .weight = 1,
                                   .threads = threads ? threads : 1};
  frame_plan(thread, frame, values, threads);
  pollyufc_leg_start(thread, frame, lane->tally.phase);
  frame->start_ns = frame->leg_start_ns;
  thread->depth++;
  return frame->serial;
}

uint64_t pollyufc_visit_enter(struct pollyufc_record *record, const int64_t *values, uint32_t phase,
                              uint32_t threads, uintptr_t stack) {
  static const int64_t no_values[1];
  if (pollyufc_detour_is_current())
    return 0;
  if (!pollyufc_thread_lane(pollyufc_this_thread, record, phase))
    pollyufc_thread_prepare(record);
  struct pollyufc_thread *thread = pollyufc_this_thread;
  struct pollyufc_lane *lane = pollyufc_thread_lane(thread, record, phase);
  if (!lane || !pollyufc_thread_take(thread))
    return 0;
  struct pollyufc_host_state host = pollyufc_host_state_save();
  uint64_t serial = frame_open(thread, lane, values ? values : no_values, threads, stack);
  pollyufc_host_state_restore(&host);
  pollyufc_thread_give(thread);
  return serial;
}

/* The phase of an enter is visited even if no switch says so. */
__attribute__((noinline)) static void frame_switch(struct pollyufc_thread *thread,
                                                   struct pollyufc_frame *frame, unsigned phase) {
  frame->visits[frame->leg_phase] += !frame->visits[frame->leg_phase];
  pollyufc_leg_finish(thread, frame, pollyufc_clock_ns(CLOCK_MONOTONIC), false);
  for (unsigned i = 0; i < frame->record->phase_count; i++) {
    frame->earlier_visits[i] += frame->visits[i];
    frame->visits[i] = i == phase;
  }
  pollyufc_leg_start(thread, frame, phase);
}

void pollyufc_visit_switch(uint32_t phase) {
  struct pollyufc_thread *thread = pollyufc_this_thread;
  if (!pollyufc_thread_take(thread))
    return;
  struct pollyufc_host_state host = pollyufc_host_state_save();
  frame_switch(thread, &thread->frames[thread->depth - 1], phase);
  pollyufc_host_state_restore(&host);
  pollyufc_thread_give(thread);
}

void pollyufc_visit_exit(unsigned depth) {
  struct pollyufc_thread *thread = pollyufc_this_thread;
  if (!pollyufc_thread_take(thread))
    return;
  struct pollyufc_host_state host = pollyufc_host_state_save();
  frames_close(thread, depth);
  pollyufc_host_state_restore(&host);
  pollyufc_thread_give(thread);
}

void pollyufc_visits_abandon(void) {
  if (pollyufc_this_thread && pollyufc_this_thread->depth)
    pollyufc_visit_exit(0);
}
