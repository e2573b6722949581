#include "client/shares.h"

#include "client/state.h"
#include "support/clock.h"

#include <math.h>
#include <unistd.h>

enum { LEAST_DELAY_NS = 50 * 1000 };

/* Time of one kind, and the effect of the limits on it. */
struct account {
  _Atomic double seconds;
  _Atomic double capped_seconds;
  _Atomic double capped_joules;
  _Atomic double uncapped_seconds;
  _Atomic double uncapped_joules;
};

static struct books {
  const struct pollyufc_machine *machine;
  const struct pollyufc_outside *_Atomic outside;
  int process_id;
  int64_t start_ns;
  _Atomic int64_t counted_ns; /* Up to then. */
  atomic_int inside_count;    /* Threads in timed executions. */
  _Atomic int64_t wait_ns;    /* From when the main thread waits, or 0. */
  atomic_int marked_count;    /* Threads in marks. */
  atomic_bool waits_inside;
  atomic_bool waits_marked;
  atomic_bool is_delay; /* It is held up by the library, which is no wait. */

  _Atomic double inside_seconds;
  _Atomic double skipped_seconds; /* In regions that were not timed, and so among `between`. */
  struct account regions;         /* Of all threads, so only its ratios count. */
  _Atomic double marked_seconds;
  struct account marks; /* Like `regions`. */
  struct account waits;
  struct account delays;
  _Atomic double delayed_inside_seconds; /* Of those, in regions, and else in marks. */
  _Atomic double delayed_marked_seconds;
  struct account between;
  _Atomic double capped_seconds;
  atomic_uint change_count;
} books;

/* A compound assignment would call libatomic for the floating-point flags under GCC. */
static void figure_add(_Atomic double *figure, double more) {
  double old = *figure;
  while (!atomic_compare_exchange_weak(figure, &old, old + more))
    ;
}

static void account_add(struct account *account, double seconds,
                        const struct pollyufc_effect *effect, double weight) {
  figure_add(&account->seconds, weight * seconds);
  figure_add(&account->capped_seconds, weight * effect->seconds);
  figure_add(&account->capped_joules, weight * effect->joules);
  figure_add(&account->uncapped_seconds, weight * effect->uncapped_seconds);
  figure_add(&account->uncapped_joules, weight * effect->uncapped_joules);
}

const struct pollyufc_cost_curve *pollyufc_shares_outside_truth(void) {
  const struct pollyufc_outside *outside = books.outside;
  return outside ? &outside->truth : NULL;
}

static void span_account(struct account *account, const struct pollyufc_cost_curve *truth,
                         int64_t start_ns, int64_t end_ns) {
  if (end_ns <= start_ns)
    return;
  double seconds = (end_ns - start_ns) * 1e-9;
  struct pollyufc_exposure cost = {0};
  pollyufc_exposure_add(&cost, truth, start_ns, end_ns, seconds);
  if (!account)
    figure_add(books.inside_count ? &books.inside_seconds : &books.marked_seconds, seconds);
  else if (truth || account != &books.between)
    account_add(account, seconds, &cost.effect, 1);
  figure_add(&books.capped_seconds, cost.capped_seconds);
  books.change_count += cost.change_count;
}

/* The process waits when its main thread does, and no other is in a region or a mark. */
void pollyufc_shares_advance(int64_t now_ns) {
  int64_t from_ns = books.counted_ns;
  while (from_ns < now_ns && !atomic_compare_exchange_weak(&books.counted_ns, &from_ns, now_ns))
    ;
  int inside_count = books.inside_count, marked_count = books.marked_count;
  int64_t wait_ns = books.wait_ns;
  if (!wait_ns || wait_ns > now_ns || inside_count > books.waits_inside ||
      marked_count > books.waits_marked)
    wait_ns = now_ns;
  const struct pollyufc_outside *outside = books.outside;
  span_account(inside_count || marked_count ? NULL : &books.between,
               outside ? &outside->truth : NULL, from_ns, wait_ns);
  wait_ns = wait_ns > from_ns ? wait_ns : from_ns;
  bool is_delay = books.is_delay;
  span_account(is_delay ? &books.delays : &books.waits, outside ? &outside->waiting_truth : NULL,
               wait_ns, now_ns);
  if (is_delay && wait_ns < now_ns && (inside_count || marked_count))
    figure_add(inside_count ? &books.delayed_inside_seconds : &books.delayed_marked_seconds,
               (now_ns - wait_ns) * 1e-9);
}

void pollyufc_shares_note_inside(struct pollyufc_thread *thread, bool is_inside, int64_t now_ns) {
  if (!pollyufc_state.is_tracing || thread->aggregates.is_inside == is_inside)
    return;
  pollyufc_shares_advance(now_ns);
  thread->aggregates.is_inside = is_inside;
  books.inside_count += is_inside ? 1 : -1;
}

void pollyufc_shares_note_marked(struct pollyufc_thread *thread, bool is_marked, int64_t now_ns) {
  if (!pollyufc_state.is_tracing || !pollyufc_state.settings.learn ||
      thread->aggregates.is_marked == is_marked)
    return;
  pollyufc_shares_advance(now_ns);
  thread->aggregates.is_marked = is_marked;
  books.marked_count += is_marked ? 1 : -1;
}

static void outside_widen(const struct pollyufc_outside *outside) {
  const struct pollyufc_outside *widest = books.outside;
  if (widest && outside->threads > widest->threads)
    books.outside = outside;
}

void pollyufc_shares_note_mark(const struct pollyufc_open_mark *mark) {
  account_add(&books.marks, mark->span.seconds, &mark->span.effect, 1);
  outside_widen(mark->history->mark.outside);
}

void pollyufc_shares_note_wait(const struct pollyufc_thread *thread) {
  if (thread->id != books.process_id)
    return;
  books.waits_inside = thread->aggregates.is_inside;
  books.waits_marked = thread->aggregates.is_marked;
  books.is_delay = false;
  books.wait_ns = thread->wait_ns;
}

static bool delay_counts(const struct pollyufc_thread *thread) {
  return pollyufc_state.is_tracing && thread->id == books.process_id && !thread->wait_ns;
}

void pollyufc_shares_begin_delay(const struct pollyufc_thread *thread, int64_t now_ns) {
  if (!delay_counts(thread))
    return;
  pollyufc_shares_note_wait(thread);
  books.is_delay = true;
  books.wait_ns = now_ns + LEAST_DELAY_NS;
}

void pollyufc_shares_end_delay(const struct pollyufc_thread *thread, int64_t now_ns) {
  if (!delay_counts(thread))
    return;
  if (now_ns > books.wait_ns)
    pollyufc_shares_advance(now_ns);
  books.wait_ns = 0;
}

/* Threads that skip entries to one region are taken to do so side by side. */
void pollyufc_shares_note_interval(const struct pollyufc_thread *thread,
                                   const struct pollyufc_timed_execution *execution,
                                   const struct pollyufc_amounts *amounts) {
  double weight = execution->weight;
  account_add(&books.regions, amounts->seconds, &amounts->effect, weight);
  if (weight > 1 && execution == thread->executions) {
    double seconds = (weight - 1) * amounts->seconds / fmax(1, execution->region->thread_count);
    figure_add(&books.skipped_seconds, seconds);
    if (books.marked_count)
      figure_add(&books.marked_seconds, -seconds);
  }
  if (execution->match.estimate)
    outside_widen(execution->match.estimate->phases->curve->outside);
}

void pollyufc_shares_note_machine(const struct pollyufc_machine *machine) {
  books.machine = machine;
  if (machine && !books.outside)
    books.outside = pollyufc_outside_get(machine, 1);
}

void pollyufc_shares_reset(void) {
  const struct pollyufc_machine *machine = books.machine;
  int64_t now_ns = pollyufc_clock_now_ns();
  books = (struct books){.process_id = getpid(), .start_ns = now_ns, .counted_ns = now_ns};
  pollyufc_shares_note_machine(machine);
  for (struct pollyufc_thread *thread = pollyufc_threads; thread; thread = thread->next) {
    thread->aggregates.is_inside = thread == pollyufc_this_thread && thread->depth;
    books.inside_count += thread->aggregates.is_inside;
    thread->aggregates.is_marked &= thread == pollyufc_this_thread;
    books.marked_count += thread->aggregates.is_marked;
    thread->request.since_ns = now_ns;
    thread->request.capped_ns = 0;
  }
}

/* Charges `seconds` at an account's mean rates, or else as unknown code without a cap. */
static void shares_charge(struct pollyufc_shares *shares, const struct account *account,
                          double seconds) {
  struct pollyufc_effect total = {account->capped_seconds, account->capped_joules,
                                  account->uncapped_seconds, account->uncapped_joules};
  struct pollyufc_effect unknown = {1, shares->outside_watts, 1, shares->outside_watts};
  if (total.seconds > 0)
    pollyufc_effect_add(&shares->effect, &total, seconds / account->seconds);
  else
    pollyufc_effect_add(&shares->effect, &unknown, seconds);
}

/* Each change of frequency stalls the socket for the profile's time. A job's cap comes before the
 * process and goes after it, though the process hears of both. */
static void shares_find_effect(struct pollyufc_shares *shares) {
  const struct pollyufc_cost_curve *truth = pollyufc_shares_outside_truth();
  if (!truth)
    return;
  shares->threads = books.outside->threads;
  shares->outside_watts = truth->joules[truth->count - 1];
  shares_charge(shares, &books.regions, shares->modelled_seconds);
  shares_charge(shares, &books.marks, shares->learned_seconds);
  shares_charge(shares, &books.waits, shares->waiting_seconds);
  shares_charge(shares, &books.delays, books.delays.seconds);
  shares_charge(shares, &books.between,
                shares->seconds - shares->modelled_seconds - shares->learned_seconds -
                    shares->waiting_seconds - books.delays.seconds);
  double stall_seconds = fmax(0, books.change_count - 2.0 * pollyufc_state.settings.holds_cap) *
                         pollyufc_state_truth(books.machine)->change_seconds;
  struct pollyufc_effect *effect = &shares->effect;
  double stretch = 1 + stall_seconds / effect->seconds;
  if (pollyufc_state_is_simulated()) {
    effect->seconds *= stretch;
    effect->joules *= stretch;
  } else {
    effect->uncapped_seconds /= stretch;
    effect->uncapped_joules /= stretch;
  }
}

/* The thread that has asked for longest speaks for the process. */
struct pollyufc_shares pollyufc_shares_read(void) {
  int64_t now_ns = pollyufc_clock_now_ns();
  pollyufc_shares_advance(now_ns);
  struct pollyufc_shares shares = {.start_ns = books.start_ns,
                                   .seconds = (now_ns - books.start_ns) * 1e-9,
                                   .waiting_seconds = books.waits.seconds,
                                   .in_force_seconds = books.capped_seconds};
  double working_seconds = shares.seconds - shares.waiting_seconds - books.delays.seconds;
  shares.modelled_seconds = fmin(books.inside_seconds + books.skipped_seconds, working_seconds);
  shares.learned_seconds =
      fmax(0, fmin(books.marked_seconds, working_seconds - shares.modelled_seconds));
  for (const struct pollyufc_thread *thread = pollyufc_threads; thread; thread = thread->next)
    shares.asked_seconds =
        fmax(shares.asked_seconds, pollyufc_request_capped_ns(&thread->request, now_ns) * 1e-9);
  const struct pollyufc_settings *settings = &pollyufc_state.settings;
  if (settings->holds_cap && books.machine && settings->cap_khz < books.machine->uncore_max_khz)
    shares.asked_seconds = shares.seconds;
  shares_find_effect(&shares);
  shares.modelled_seconds += books.delayed_inside_seconds;
  shares.learned_seconds += books.delayed_marked_seconds;
  return shares;
}
