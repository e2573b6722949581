#include "client/choice.h"

#include "client/correction.h"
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

/* The cap for an interval as a mix of one. Without a fitting estimate it wants the full frequency.
 */
static uint32_t interval_own_khz(struct pollyufc_thread *thread,
                                 const struct pollyufc_timed_execution *execution) {
  const struct pollyufc_region_info *region = execution->region;
  if (region->fixed_cap_khz)
    return request_khz(region->machine, region->fixed_cap_khz);
  if (execution->match.fit == POLLYUFC_FIT_FAR)
    return POLLYUFC_NO_CAP;
  const struct pollyufc_region_curve *curve =
      execution->match.estimate->phases[execution->interval.phase].curve;
  struct pollyufc_mix *mix = &thread->mix;
  if (!pollyufc_mix_is_in_debt(mix) || !pollyufc_window_curve(thread, execution))
    return request_khz(region->machine, curve->cap_khz);
  pollyufc_cost_curve_scale(&mix->scratch, 0);
  pollyufc_curve_add(&mix->scratch, curve, 1);
  return request_khz(region->machine, pollyufc_mix_choose(mix, &region->policy, 0));
}

static uint32_t mix_request_khz(const struct pollyufc_thread *thread, int64_t now_ns) {
  if (!thread->mix.cap_khz)
    return 0;
  return now_ns < thread->probe_end_ns ? POLLYUFC_NO_CAP
                                       : request_khz(thread->mix_machine, thread->mix.cap_khz);
}

/* A short interval takes the mix's cap. If that hurts it, it does so for no longer than a change of
 * phase may go unanswered, whether it is known to last longer or only turns out to. */
static void short_interval_start(struct pollyufc_thread *thread,
                                 struct pollyufc_timed_execution *execution, int64_t now_ns) {
  struct pollyufc_interval *interval = &execution->interval;
  const struct pollyufc_mix *mix = &thread->mix;
  int64_t probe_end_ns = pollyufc_correction_probe_end_ns(execution, now_ns);
  thread->probe_end_ns = probe_end_ns ? probe_end_ns : thread->probe_end_ns;
  interval->request_khz = mix_request_khz(thread, now_ns);
  const struct pollyufc_region_curve *curve = pollyufc_window_curve(thread, execution);
  double ratio = curve ? pollyufc_curve_ratio(curve, interval->request_khz) : 1;
  bool is_hurt = pollyufc_mix_is_hurt(mix, ratio);
  if (execution->region->fixed_cap_khz > interval->request_khz ||
      (is_hurt && execution->expected_ns >= PHASE_NS))
    interval->request_khz = interval_own_khz(thread, execution);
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

/* A short execution leaves the request of a long one around it alone. */
void pollyufc_choice_start(struct pollyufc_thread *thread,
                           struct pollyufc_timed_execution *execution, int64_t now_ns) {
  struct pollyufc_interval *interval = &execution->interval;
  const struct pollyufc_timed_execution *outer =
      requester_find(thread, execution - thread->executions, now_ns);
  if (execution_chooses(thread, execution)) {
    pollyufc_window_admit(thread, execution, now_ns);
    if (execution->is_long) {
      interval->request_khz = pollyufc_correction_probe_end_ns(execution, now_ns)
                                  ? POLLYUFC_NO_CAP
                                  : interval_own_khz(thread, execution);
      request_post(thread, interval->request_khz, interval->lease_end_ns, now_ns);
    } else if (!outer && thread->mix.cap_khz) {
      short_interval_start(thread, execution, now_ns);
    }
  } else if (pollyufc_state.settings.holds_cap) {
    interval->request_khz = interval_own_khz(thread, execution);
    if (pollyufc_link_is_due())
      pollyufc_choice_tend();
  }
  interval->standing_khz =
      interval->request_khz || !outer ? interval->request_khz : outer->interval.request_khz;
  interval->applied_khz = pollyufc_link_applied_khz();
  pollyufc_link_note_team(execution->key.threads * execution->region->thread_count);
}

void pollyufc_choice_resume(struct pollyufc_thread *thread, int64_t now_ns) {
  if (pollyufc_state.settings.holds_cap)
    return;
  const struct pollyufc_timed_execution *outer = requester_find(thread, thread->depth, now_ns);
  if (outer)
    request_post(thread, outer->interval.request_khz, outer->interval.lease_end_ns, now_ns);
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
  pollyufc_correction_learn(thread, execution);
  pollyufc_window_add(thread, execution);
  if (!is_inner)
    pollyufc_window_close(thread, now_ns);
}
