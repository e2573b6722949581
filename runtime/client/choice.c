#include "client/choice.h"

#include "client/learning.h"
#include "client/link.h"
#include "client/state.h"
#include "client/trace.h"
#include "client/window.h"
#include "support/clock.h"

enum { PHASE_NS = POLLYUFC_PHASE_MS * POLLYUFC_MS };

static atomic_bool link_was_tried;

/* Put off until a cap is wanted, so that a program with a few short regions starts no governor. */
static void link_open(void *data) {
  const struct pollyufc_machine *machine = data;
  enum pollyufc_backend_kind backend = pollyufc_state.settings.backend;
  struct pollyufc_error error;
  const struct pollyufc_settings *settings = &pollyufc_state.settings;
  pollyufc_link_describe(settings->holds_cap ? settings->cap_khz : 0, settings->node_ranks > 1);
  if (!link_was_tried && pollyufc_state.has_device && pollyufc_system_calls_recount() &&
      !pollyufc_link_open(backend, machine->uncore_min_khz, machine->uncore_max_khz, &error)) {
    pollyufc_trace_note_obstacle(&error);
    if (pollyufc_link_blames_folder(backend, &error))
      pollyufc_warn("%s; running uncapped", error.message);
    pollyufc_on = pollyufc_state.is_tracing;
  }
  link_was_tried = true;
}

static void link_tend(void *unused) {
  (void)unused;
  struct pollyufc_error error;
  if (!pollyufc_link_tend(&error))
    pollyufc_trace_note_obstacle(&error);
}

void pollyufc_choice_tend(void) { pollyufc_slow_path(link_tend, NULL); }

/* The governor needs a rank's CPUs to see that the job covers a domain. */
void pollyufc_choice_join(const struct pollyufc_machine *machine) {
  const struct pollyufc_settings *settings = &pollyufc_state.settings;
  if (machine && (!machine->uncalibrated || settings->cap_khz) &&
      (settings->node_ranks > 1 || settings->holds_cap))
    link_open((void *)machine);
}

void pollyufc_choice_prepare(const struct pollyufc_region_info *region) {
  struct pollyufc_thread *thread = pollyufc_this_thread;
  if (!region->may_cap || !thread->id)
    return;
  pollyufc_choice_join(region->machine);
  const struct pollyufc_outside *outside = pollyufc_outside_get(region->machine, 1);
  if (outside && !thread->mix.outside) {
    thread->mix_machine = region->machine;
    pollyufc_mix_init(&thread->mix, region->machine, &outside->model);
  }
}

/* A cap of 0 withdraws the thread's request. */
static void request_post(struct pollyufc_thread *thread, uint32_t khz, int64_t until_ns,
                         int64_t now_ns) {
  struct pollyufc_request *request = &thread->request;
  if (!khz && !request->khz)
    return;
  int64_t capped_ns = pollyufc_request_capped_ns(request, now_ns);
  atomic_store_explicit(&request->capped_ns, capped_ns, memory_order_relaxed);
  atomic_store_explicit(&request->since_ns, now_ns, memory_order_relaxed);
  atomic_store_explicit(&request->until_ns, until_ns, memory_order_relaxed);
  atomic_store_explicit(&request->khz, khz, memory_order_relaxed);
  if (khz && !link_was_tried)
    pollyufc_slow_path(link_open, (void *)thread->mix_machine);
  if (khz ? pollyufc_link_request(khz, until_ns) : pollyufc_link_release())
    pollyufc_choice_tend();
}

/* An unknown CPU's range is a guess, so there a fixed cap is passed on as it is. */
static uint32_t request_khz(const struct pollyufc_machine *machine, uint32_t cap_khz) {
  return cap_khz < machine->uncore_max_khz || machine->uncalibrated ? cap_khz : POLLYUFC_NO_CAP;
}

/* The cap for a curve as a mix of one. */
static uint32_t curve_own_khz(struct pollyufc_thread *thread,
                              const struct pollyufc_region_info *region,
                              const struct pollyufc_region_curve *curve, enum pollyufc_turn turn,
                              int64_t lasting_ns) {
  struct pollyufc_mix *mix = &thread->mix;
  uint32_t trial_khz = turn == POLLYUFC_TURN_TRIAL ? curve->trial_khz : 0;
  if (trial_khz)
    return trial_khz;
  if (turn == POLLYUFC_TURN_REFERENCE || !curve->is_known)
    return POLLYUFC_NO_CAP;
  if (!pollyufc_mix_is_in_debt(mix) || !pollyufc_window_takes(thread, curve))
    return request_khz(region->machine, curve->cap_khz);
  pollyufc_cost_curve_scale(&mix->scratch, 0);
  pollyufc_curve_add(&mix->scratch, curve, POLLYUFC_SAFE, 1);
  return request_khz(region->machine,
                     pollyufc_mix_choose(mix, &region->policy, 0, (double)lasting_ns * 1e-9));
}

/* Without a fitting estimate an interval wants the full frequency. */
static uint32_t interval_own_khz(struct pollyufc_thread *thread,
                                 const struct pollyufc_timed_execution *execution,
                                 enum pollyufc_turn turn) {
  const struct pollyufc_region_info *region = execution->region;
  if (region->fixed_cap_khz)
    return request_khz(region->machine, region->fixed_cap_khz);
  if (execution->match.fit == POLLYUFC_FIT_FAR)
    return POLLYUFC_NO_CAP;
  return curve_own_khz(thread, region,
                       execution->match.estimate->phases[execution->interval.phase].curve, turn,
                       execution->interval.loop.is_counting ? 0 : execution->expected_ns);
}

static uint32_t mix_request_khz(struct pollyufc_thread *thread, int64_t now_ns) {
  struct pollyufc_mix *mix = &thread->mix;
  if (!mix->outside)
    return 0;
  pollyufc_mix_turn(mix, now_ns);
  if (mix->search.turn == POLLYUFC_TURN_TRIAL)
    return mix->search.trial_khz;
  if (!mix->cap_khz)
    return 0;
  return mix->search.turn == POLLYUFC_TURN_REFERENCE
             ? POLLYUFC_NO_CAP
             : request_khz(thread->mix_machine, mix->cap_khz);
}

static void long_interval_ask(struct pollyufc_thread *thread,
                              struct pollyufc_timed_execution *execution, int64_t now_ns) {
  struct pollyufc_interval *interval = &execution->interval;
  interval->turn = pollyufc_learning_interval_turn(thread, execution, now_ns);
  interval->request_khz = interval_own_khz(thread, execution, interval->turn);
  request_post(thread, interval->request_khz, interval->lease_end_ns, now_ns);
}

/* A short interval takes the mix's cap. If that hurts it, it does so for no longer than a change of
 * phase may go unanswered, whether it is known to last longer or only turns out to. */
static void short_interval_start(struct pollyufc_thread *thread,
                                 struct pollyufc_timed_execution *execution, int64_t now_ns) {
  struct pollyufc_interval *interval = &execution->interval;
  const struct pollyufc_mix *mix = &thread->mix;
  interval->request_khz = mix_request_khz(thread, now_ns);
  interval->turn = mix->search.turn;
  if (!interval->request_khz)
    return;
  const struct pollyufc_region_curve *curve = pollyufc_window_curve(thread, execution);
  double ratio = curve ? pollyufc_curve_ratio(curve, POLLYUFC_LIKELY, interval->request_khz) : 1;
  bool is_hurt = pollyufc_mix_is_hurt(mix, ratio);
  if (execution->region->fixed_cap_khz > interval->request_khz ||
      (is_hurt && execution->expected_ns >= PHASE_NS))
    interval->request_khz = interval_own_khz(thread, execution, POLLYUFC_TURN_STANDING);
  bool lapses = is_hurt || (!curve && !execution->region->fixed_cap_khz);
  request_post(thread, interval->request_khz, lapses ? now_ns + PHASE_NS : interval->lease_end_ns,
               now_ns);
}

/* The innermost of a thread's outer `depth` executions whose own request stands, or NULL. */
static const struct pollyufc_timed_execution *requester_find(const struct pollyufc_thread *thread,
                                                             unsigned depth, int64_t now_ns) {
  while (depth-- > 0) {
    const struct pollyufc_timed_execution *execution = &thread->executions[depth];
    if (execution->is_long && execution->interval.request_khz &&
        execution->interval.lease_end_ns > now_ns)
      return execution;
  }
  return NULL;
}

static bool execution_chooses(const struct pollyufc_thread *thread,
                              const struct pollyufc_timed_execution *execution) {
  return execution->region->may_cap && thread->mix.outside && !pollyufc_state.settings.holds_cap;
}

/* The mark whose time is running, if it may be capped; else NULL. */
static const struct pollyufc_open_mark *mark_find(const struct pollyufc_thread *thread) {
  const struct pollyufc_open_mark *mark = pollyufc_thread_mark(thread);
  return mark && mark->owner->history->region->may_cap ? mark->owner : NULL;
}

/* A mark has no prediction. Its request lasts while its loop reports, or as its executions do. */
static int64_t mark_lease_ns(const struct pollyufc_open_mark *mark) {
  int64_t usual_ns = pollyufc_history_usual_ns(mark->history);
  int64_t unit_ns = mark->loop.iteration_ns ? mark->loop.iteration_ns : usual_ns;
  if (mark->history->region->fixed_cap_khz && unit_ns < 0)
    return POLLYUFC_SECOND;
  return PHASE_NS + (unit_ns > 0 ? 2 * unit_ns : 0);
}

void pollyufc_choice_start_mark(struct pollyufc_thread *thread, struct pollyufc_open_mark *mark,
                                int64_t now_ns) {
  const struct pollyufc_region_info *region = mark->history->region;
  const struct pollyufc_region_curve *curve = mark->history->mark.curve;
  mark->turn = POLLYUFC_TURN_STANDING;
  mark->request_khz = 0;
  if (!region->may_cap || !thread->mix.outside)
    return;
  pollyufc_window_admit(thread, region, curve, mark->is_alone, now_ns);
  pollyufc_link_note_team(mark->threads * region->thread_count);
  if (curve && mark->is_alone)
    mark->turn = pollyufc_learning_turn(thread, mark->history, curve, now_ns);
  mark->request_khz =
      region->fixed_cap_khz ? request_khz(region->machine, region->fixed_cap_khz)
      : curve ? curve_own_khz(thread, region, curve, mark->turn,
                              mark->loop.is_counting ? 0 : pollyufc_history_usual_ns(mark->history))
              : POLLYUFC_NO_CAP;
}

/* A short execution leaves the request of a long one around it alone. */
void pollyufc_choice_start(struct pollyufc_thread *thread,
                           struct pollyufc_timed_execution *execution, int64_t now_ns) {
  struct pollyufc_interval *interval = &execution->interval;
  const struct pollyufc_timed_execution *outer =
      requester_find(thread, execution - thread->executions, now_ns);
  if (execution_chooses(thread, execution)) {
    const struct pollyufc_open_mark *mark = mark_find(thread);
    pollyufc_window_admit(thread, execution->region, pollyufc_window_curve(thread, execution),
                          execution->is_long, now_ns);
    if (execution->is_long)
      long_interval_ask(thread, execution, now_ns);
    else if (!outer && !(mark && mark->is_alone && mark->request_khz != POLLYUFC_NO_CAP))
      short_interval_start(thread, execution, now_ns);
  } else if (pollyufc_state.settings.holds_cap) {
    interval->request_khz = interval_own_khz(thread, execution, POLLYUFC_TURN_STANDING);
    if (pollyufc_link_is_due())
      pollyufc_choice_tend();
  }
  interval->standing_khz =
      interval->request_khz || !outer ? interval->request_khz : outer->interval.request_khz;
  interval->applied_khz = pollyufc_link_applied_khz();
  pollyufc_link_note_team(execution->key.threads * execution->region->thread_count);
}

/* Wanting no cap is no reason to start a governor. In the mix, a mark of which nothing is known
 * keeps the cap no longer than code outside regions does, unless that is what is being tried. */
static void mark_ask(struct pollyufc_thread *thread, const struct pollyufc_open_mark *mark,
                     int64_t now_ns) {
  const struct pollyufc_region_curve *curve = mark->history->mark.curve;
  uint32_t khz = mark->is_alone ? mark->request_khz : mix_request_khz(thread, now_ns);
  bool lasts = mark->is_alone || (curve && curve->is_known) ||
               thread->mix.search.turn == POLLYUFC_TURN_TRIAL;
  request_post(thread, khz != POLLYUFC_NO_CAP || link_was_tried ? khz : 0,
               now_ns + (lasts ? mark_lease_ns(mark) : PHASE_NS), now_ns);
}

void pollyufc_choice_resume(struct pollyufc_thread *thread, int64_t now_ns) {
  if (pollyufc_state.settings.holds_cap)
    return;
  const struct pollyufc_timed_execution *outer = requester_find(thread, thread->depth, now_ns);
  const struct pollyufc_open_mark *mark = mark_find(thread);
  if (outer)
    request_post(thread, outer->interval.request_khz, outer->interval.lease_end_ns, now_ns);
  else if (mark)
    mark_ask(thread, mark, now_ns);
  else
    request_post(thread, mix_request_khz(thread, now_ns), now_ns + PHASE_NS, now_ns);
}

/* The curve of a long execution covers the short ones in it. */
void pollyufc_choice_learn(struct pollyufc_thread *thread,
                           const struct pollyufc_timed_execution *execution) {
  int64_t now_ns = execution->interval.end_ns;
  bool is_inner = requester_find(thread, execution - thread->executions, now_ns);
  if (!execution_chooses(thread, execution) || (is_inner && !execution->is_long))
    return;
  pollyufc_learning_add_interval(thread, execution);
  pollyufc_window_add(thread, execution);
  if (!is_inner)
    pollyufc_window_close(thread, now_ns);
}

void pollyufc_choice_turn(struct pollyufc_thread *thread,
                          struct pollyufc_timed_execution *execution, int64_t now_ns) {
  struct pollyufc_interval *interval = &execution->interval;
  int64_t start_ns = interval->loop.block_ns;
  double iterations = pollyufc_loop_next_block(&interval->loop, now_ns);
  if (!execution_chooses(thread, execution) || !execution->is_long)
    return;
  const struct pollyufc_region_curve *curve = pollyufc_window_curve(thread, execution);
  if (curve) {
    struct pollyufc_exposure span = {0};
    pollyufc_exposure_add(&span, NULL, start_ns, now_ns, (now_ns - start_ns) * 1e-9);
    pollyufc_learning_add_block(thread, execution, start_ns, now_ns, iterations);
    pollyufc_window_charge(thread, curve, &span, span.seconds, interval->turn);
    interval->charged_seconds += span.seconds;
  }
  long_interval_ask(thread, execution, now_ns);
  if (interval->turn == POLLYUFC_TURN_STANDING)
    interval->standing_khz = interval->request_khz;
}
