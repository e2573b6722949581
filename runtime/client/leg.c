#include "client/leg.h"

#include "client/estimate.h"
#include "client/process.h"
#include "client/trace.h"

#include <math.h>

/* A leg this long ran mostly under the limit that was in force at its end. */
enum { SETTLED_NS = 20 * 1000 * 1000 };

static struct pollyufc_phase_answer *frame_stage(const struct pollyufc_frame *frame) {
  return &frame->answer->phases[frame->answer->phases[frame->leg_phase].stage];
}

/* The phase whose guard the caller now holds, or NULL if the leg is not guarded. A thread that
 * finds the guard taken goes without it. */
static struct pollyufc_phase_answer *guard_take(const struct pollyufc_frame *frame) {
  if (!pollyufc_process.settings.guard || frame->fit != POLLYUFC_FIT_EXACT ||
      frame->record->fixed_cap_khz ||
      frame_stage(frame)->cap_khz >= frame->record->machine->uncore_max_khz)
    return NULL;
  struct pollyufc_phase_answer *phase = &frame->answer->phases[frame->leg_phase];
  return atomic_exchange(&phase->guard_is_taken, true) ? NULL : phase;
}

static void guard_give(struct pollyufc_phase_answer *phase) {
  atomic_store_explicit(&phase->guard_is_taken, false, memory_order_release);
}

static bool leg_is_probe(const struct pollyufc_frame *frame) {
  struct pollyufc_phase_answer *phase = guard_take(frame);
  if (!phase)
    return false;
  bool is_probe = pollyufc_guard_wants_probe(&phase->guard, pollyufc_clock_ns(CLOCK_MONOTONIC));
  guard_give(phase);
  return is_probe;
}

/* Without a fitting answer a leg asks for the full frequency. An unknown CPU's range is a guess, so
 * there a fixed cap is passed on as it is. */
static uint32_t leg_wanted_khz(const struct pollyufc_frame *frame) {
  const struct pollyufc_machine *machine = frame->record->machine;
  uint32_t cap_khz = frame->record->fixed_cap_khz;
  if (!cap_khz && (frame->fit == POLLYUFC_FIT_FAR || leg_is_probe(frame)))
    return POLLYUFC_NO_CAP;
  if (!cap_khz)
    cap_khz = frame_stage(frame)->cap_khz;
  return cap_khz < machine->uncore_max_khz || machine->uncalibrated ? cap_khz : POLLYUFC_NO_CAP;
}

/* The request of the innermost frame outside `frame` that has one, or 0. */
static uint32_t outer_request_khz(const struct pollyufc_thread *thread,
                                  const struct pollyufc_frame *frame) {
  while (frame > thread->frames)
    if ((--frame)->request_khz)
      return frame->request_khz;
  return 0;
}

/* A short execution leaves the request of a region around it alone. */
static uint32_t leg_request_khz(struct pollyufc_thread *thread,
                                const struct pollyufc_frame *frame) {
  if (!frame->record->may_cap)
    return 0;
  if (frame->is_long)
    return leg_wanted_khz(frame);
  if (!thread->pace.is_dense || outer_request_khz(thread, frame))
    return 0;
  return pollyufc_pace_share_cap(&thread->pace, leg_wanted_khz(frame));
}

static void link_open(void *machine) { pollyufc_process_link(machine); }

void pollyufc_leg_start(struct pollyufc_thread *thread, struct pollyufc_frame *frame,
                        unsigned phase) {
  frame->leg_phase = phase;
  frame->request_khz = leg_request_khz(thread, frame);
  if (frame->request_khz && !pollyufc_process.link_tried)
    pollyufc_detour(link_open, (void *)frame->record->machine);
  if (frame->request_khz && pollyufc_link_request(frame->request_khz, 0))
    pollyufc_process_tend_link();
  frame->applied_khz = pollyufc_link_applied_khz();
  frame->leg_start_ns = pollyufc_clock_ns(CLOCK_MONOTONIC);
}

void pollyufc_leg_resume_outer(const struct pollyufc_thread *thread) {
  uint32_t request_khz = outer_request_khz(thread, &thread->frames[thread->depth]);
  if (request_khz ? pollyufc_link_request(request_khz, 0) : pollyufc_link_release())
    pollyufc_process_tend_link();
}

/* The code does not tell of every visit to a phase. So the last leg gets all that remains of the
 * phases that the enter covers. */
static double leg_visits(const struct pollyufc_frame *frame, unsigned phase, bool is_last) {
  double left = fmax(0, frame->answer->phases[phase].visit_count - frame->earlier_visits[phase]);
  return is_last ? left : fmin(left, frame->visits[phase]);
}

static struct pollyufc_figures leg_figures(const struct pollyufc_frame *frame, bool is_last) {
  if (!frame->answer)
    return (struct pollyufc_figures){NAN, NAN, NAN, NAN};
  struct pollyufc_figures total = {0};
  unsigned phase = frame->lane->tally.phase;
  do {
    pollyufc_figures_add(&total, &frame->answer->phases[phase].visit,
                         frame->scale * leg_visits(frame, phase, is_last));
    phase++;
  } while (phase < frame->record->phase_count && !(frame->record->entry_phases >> phase & 1));
  return total;
}

/* The time of each entry that the leg stands for. Together they cannot have taken longer than has
 * passed, which keeps a preempted sample from counting a thousand times. */
static double leg_seconds(const struct pollyufc_frame *frame, int64_t now_ns) {
  double seconds = (now_ns - frame->leg_start_ns) * 1e-9;
  return frame->weight > 1 ? fmin(seconds, (now_ns - frame->lane->timed_ns) * 1e-9 / frame->weight)
                           : seconds;
}

static struct pollyufc_leg leg_describe(const struct pollyufc_frame *frame, int64_t now_ns,
                                        bool is_last) {
  struct pollyufc_leg leg = {
      .start_ns = frame->leg_start_ns,
      .end_ns = now_ns,
      .amounts = {.seconds = leg_seconds(frame, now_ns), .predicted = leg_figures(frame, is_last)},
      .threads = frame->threads,
      .request_khz = frame->request_khz,
      .is_scaled = frame->fit != POLLYUFC_FIT_EXACT,
  };
  if (frame->answer) {
    leg.model_cap_khz = frame_stage(frame)->model_cap_khz;
    leg.bound = frame_stage(frame)->compute_bound ? "compute" : "bandwidth";
    leg.is_warm = frame->answer->question.warm_arrays != 0;
  }
  return leg;
}

/* The simulated device obeys a request at once, and stretches the measured time. */
static void leg_simulate(const struct pollyufc_thread *thread, const struct pollyufc_frame *frame,
                         struct pollyufc_leg *leg) {
  uint32_t cap_khz = frame->request_khz ? frame->request_khz : outer_request_khz(thread, frame);
  struct pollyufc_effect effect = pollyufc_estimate_effect(
      frame->record->machine, frame->answer, frame->leg_phase, cap_khz ? cap_khz : POLLYUFC_NO_CAP);
  leg->amounts.simulated_seconds = leg->amounts.seconds * effect.time_ratio;
  leg->amounts.simulated_joules = leg->amounts.simulated_seconds * effect.watts;
}

static void raise_trace(void *raise) { pollyufc_trace_write_raise(raise); }

/* Gives the guard a time under `cap_khz`, or under no cap for 0. */
static void guard_feed(const struct pollyufc_frame *frame, uint32_t cap_khz, double seconds,
                       int64_t now_ns) {
  struct pollyufc_phase_answer *phase = guard_take(frame);
  if (!phase)
    return;
  const struct pollyufc_record *record = frame->record;
  struct pollyufc_guard_limits limits = {record->policy.max_slowdown_percent,
                                         record->machine->uncore_max_khz,
                                         record->machine->uncore_step_khz};
  struct pollyufc_raise raise = {record, frame->leg_phase, now_ns, frame_stage(frame)->cap_khz,
                                 pollyufc_guard_record(&phase->guard, limits, cap_khz, seconds)};
  guard_give(phase);
  if (raise.verdict.raised_khz <= raise.from_khz)
    return;
  frame_stage(frame)->cap_khz = raise.verdict.raised_khz;
  if (pollyufc_process.tracing)
    pollyufc_detour(raise_trace, &raise);
}

/* A time counts for the limit that was really in force, which a neighbour or an operator may have
 * kept above the request. */
static void leg_guard(const struct pollyufc_frame *frame, const struct pollyufc_leg *leg) {
  int64_t elapsed_ns = leg->end_ns - leg->start_ns;
  uint32_t applied_khz = pollyufc_link_applied_khz();
  if (pollyufc_process_is_simulated())
    guard_feed(frame, leg->request_khz == POLLYUFC_NO_CAP ? 0 : leg->request_khz,
               leg->amounts.simulated_seconds, leg->end_ns);
  else if (applied_khz == frame->applied_khz || elapsed_ns >= SETTLED_NS)
    guard_feed(frame, applied_khz, elapsed_ns * 1e-9, leg->end_ns);
}

void pollyufc_leg_finish(struct pollyufc_thread *thread, struct pollyufc_frame *frame,
                         int64_t now_ns, bool is_last) {
  struct pollyufc_leg leg = leg_describe(frame, now_ns, is_last);
  if (pollyufc_process_is_simulated())
    leg_simulate(thread, frame, &leg);
  if (!frame->is_long)
    pollyufc_pace_add(&thread->pace, leg.amounts.seconds, frame->weight);
  if (frame->answer)
    thread->traffic_bytes += leg.amounts.predicted.dram_bytes * frame->weight;
  if (frame->request_khz)
    leg_guard(frame, &leg);

  struct pollyufc_lane *lane = pollyufc_thread_lane(thread, frame->record, frame->leg_phase);
  if (pollyufc_process.tracing && lane)
    pollyufc_tally_add(&thread->tallies, &lane->tally, &leg, frame->lane->timed_sizes,
                       frame->weight);
}
