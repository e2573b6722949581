#include "client/marks.h"

#include "client/choice.h"
#include "client/learning.h"
#include "client/shares.h"
#include "client/state.h"
#include "client/trace.h"
#include "client/window.h"
#include "support/clock.h"
#include "support/memory.h"

#include <math.h>

enum {
  WORTHWHILE_NS = 300 * 1000, /* A run this long pays for being timed. */
  SHORT_RUNS = 4,             /* So many of no length turn a mark off. */
  SAVED_RUNS = 64,            /* A long run makes up for at most so many. */
  /* An outermost mark has nobody to turn it on again. If its entries are this far apart, it rests
   * for some of them instead. */
  RESTING_GAP_NS = 10 * 1000,
  RESTING_ENTRIES = 128,
  REVIVAL_NS = 50 * POLLYUFC_MS,
  REVIVAL_DOUBLINGS = 4,
  TEND_NS = 2 * POLLYUFC_MS,
  MOST_SKIPPED_NS = 2 * POLLYUFC_MS,
  ABSORBING_NS = POLLYUFC_SECOND, /* With a longer unit a loop would take too long to learn. */
  REMEMBERED_STRETCHES = 16,
};

static const double CURVE_SECONDS = 0.001; /* Of its own time, before a mark gets a curve. */
static const double LATE_SECONDS = 0.0005;
static const double LONG_STRETCH_SECONDS = 0.25;
static const double LEAST_SHARE = 0.02; /* With less of its span, a mark's own time is noise. */

/* Each time that a mark is turned off, it stays off for twice as long. */
static void marks_revive(int64_t now_ns) {
  static _Atomic int64_t due_ns;
  static atomic_uint revival_count;
  int64_t last_ns = atomic_load_explicit(&due_ns, memory_order_relaxed);
  if (now_ns < last_ns || !atomic_compare_exchange_strong(
                              &due_ns, &last_ns, now_ns + REVIVAL_NS * pollyufc_state.thrift))
    return;
  unsigned count = ++revival_count;
  for (struct pollyufc_region_info *region = pollyufc_newest_region(); region;
       region = region->older) {
    unsigned off_count = atomic_load_explicit(&region->mark.off_count, memory_order_relaxed);
    unsigned doublings = off_count > REVIVAL_DOUBLINGS ? REVIVAL_DOUBLINGS : off_count - 1;
    if (off_count && count % (1U << doublings) == 0)
      __atomic_store_n(&region->mark.gate, 1, __ATOMIC_RELAXED);
  }
}

/* Turns a mark off once its runs have been too short on the whole. */
static void history_judge_run(const struct pollyufc_thread *thread,
                              struct pollyufc_history *history, int64_t run_ns, int64_t now_ns) {
  struct pollyufc_mark_history *runs = &history->mark;
  struct pollyufc_mark_info *info = &history->region->mark;
  int64_t worthwhile_ns = WORTHWHILE_NS * pollyufc_state.thrift;
  runs->debt_ns = runs->balance_ns >= 0 ? now_ns : runs->debt_ns;
  runs->balance_ns =
      pollyufc_clock_earlier(runs->balance_ns + run_ns - worthwhile_ns, SAVED_RUNS * worthwhile_ns);
  if (runs->balance_ns > SHORT_RUNS * worthwhile_ns && info->off_count) {
    info->off_count = 0;
    __atomic_store_n(&info->gate, 1, __ATOMIC_RELAXED);
  }
  if (runs->balance_ns > -SHORT_RUNS * worthwhile_ns)
    return;
  runs->balance_ns = 0;
  info->off_count += info->off_count <= REVIVAL_DOUBLINGS;
  if (!thread->depth && !pollyufc_thread_mark(thread) &&
      now_ns - runs->debt_ns >= SHORT_RUNS * RESTING_GAP_NS * pollyufc_state.thrift)
    runs->rest_count = RESTING_ENTRIES;
  else
    __atomic_store_n(&info->gate, 0, __ATOMIC_RELAXED);
}

static void curve_prepare(void *data) {
  struct pollyufc_history *history = data;
  struct pollyufc_region_curve *curve =
      pollyufc_mark_curve_get(history->region, history->mark.outside);
  if (curve && pollyufc_window_takes(pollyufc_this_thread, curve))
    history->mark.curve = curve;
}

/* What the trace takes the mark's time to follow. NULL if nobody asks. */
static const struct pollyufc_cost_curve *mark_truth(struct pollyufc_thread *thread,
                                                    const struct pollyufc_open_mark *mark) {
  const struct pollyufc_mark_history *history = &mark->history->mark;
  if (pollyufc_state_is_simulated() || (pollyufc_state.is_tracing && !history->curve))
    return &history->outside->truth;
  if (!pollyufc_state.is_tracing)
    return NULL;
  pollyufc_cost_curve_scale(&thread->mix.scratch, 0);
  pollyufc_curve_add(&thread->mix.scratch, history->curve, POLLYUFC_LIKELY, 1);
  return &thread->mix.scratch;
}

/* The mix has other turns than a mark's spans, so it is charged as the time goes by. */
static void span_extend(struct pollyufc_thread *thread, struct pollyufc_open_mark *mark,
                        int64_t now_ns) {
  double seconds = mark->late_seconds;
  if (!(seconds > 0))
    return;
  int64_t start_ns = now_ns - (int64_t)(seconds * 1e9);
  mark->late_seconds = 0;
  pollyufc_exposure_add(&mark->span, mark_truth(thread, mark), start_ns, now_ns, seconds);
  if (mark->is_alone || !mark->history->mark.curve)
    return;
  struct pollyufc_exposure part = {0};
  pollyufc_exposure_add(&part, NULL, start_ns, now_ns, seconds);
  pollyufc_window_charge(thread, mark->history->mark.curve, &part, seconds,
                         thread->mix.search.turn);
  mark->charged_seconds += seconds;
}

static void mark_add_time(struct pollyufc_thread *thread, struct pollyufc_open_mark *mark,
                          double seconds, int64_t now_ns) {
  struct pollyufc_mark_history *history = &mark->history->mark;
  bool wants_curve =
      history->seconds < CURVE_SECONDS && history->seconds + seconds >= CURVE_SECONDS;
  history->seconds += seconds;
  if (wants_curve && mark->history->region->may_cap)
    pollyufc_slow_path(curve_prepare, mark->history);
  mark->stretch_seconds += seconds;
  mark->is_alone |= mark->stretch_seconds >= LONG_STRETCH_SECONDS;
  if (history->curve)
    pollyufc_window_add_mark(thread, mark, seconds);
  mark->late_seconds += seconds;
  if (mark->late_seconds >= LATE_SECONDS * (double)pollyufc_state.thrift)
    span_extend(thread, mark, now_ns);
}

/* Gives the time since the last event to the innermost mark. */
static void marks_count(struct pollyufc_thread *thread, int64_t now_ns) {
  struct pollyufc_marks *marks = thread->marks;
  int64_t own_ns = now_ns - marks->counted_ns - (thread->waited_ns - marks->waited_ns);
  marks->counted_ns = now_ns;
  marks->waited_ns = thread->waited_ns;
  struct pollyufc_open_mark *mark = pollyufc_thread_mark(thread);
  if (!mark || thread->depth || own_ns <= 0)
    return;
  int64_t skipped_ns = pollyufc_clock_earlier(marks->skipped_ns, own_ns);
  marks->skipped_ns -= skipped_ns;
  mark->own_ns += own_ns - skipped_ns;
  mark_add_time(thread, mark->owner, (double)(own_ns - skipped_ns) * 1e-9, now_ns);
}

static bool history_is_alone(const struct pollyufc_history *history) {
  return !history->mark.stretch_count ||
         pollyufc_change_pays(history->region->machine, history->mark.stretch_seconds);
}

static void stretch_end(struct pollyufc_open_mark *mark) {
  struct pollyufc_mark_history *history = &mark->history->mark;
  history->stretch_count += history->stretch_count < REMEMBERED_STRETCHES;
  history->stretch_seconds +=
      (mark->stretch_seconds - history->stretch_seconds) / history->stretch_count;
  mark->stretch_seconds = 0;
}

static void mark_interrupt(struct pollyufc_open_mark *mark) {
  stretch_end(mark);
  mark->is_alone = history_is_alone(mark->history);
  mark->is_scattered = true;
}

static void span_start(struct pollyufc_thread *thread, struct pollyufc_open_mark *mark,
                       int64_t now_ns) {
  mark->span = (struct pollyufc_exposure){0};
  mark->late_seconds = mark->charged_seconds = 0;
  mark->is_scattered = false;
  pollyufc_choice_start_mark(thread, mark, now_ns);
}

static void mark_add_total(struct pollyufc_open_mark *mark, unsigned count) {
  if (pollyufc_state.is_tracing) {
    mark->entries->region->mark.own_ns += mark->own_ns;
    mark->entries->region->mark.count += count;
  }
  mark->own_ns = 0;
}

/* How a span ends. Only a whole block or a whole execution is like the others. */
struct ending {
  int64_t start_ns;
  int64_t end_ns;
  bool is_whole;
  double iterations;
  bool goes_on;
};

static void span_end(struct pollyufc_thread *thread, struct pollyufc_open_mark *mark,
                     struct ending ending) {
  const struct pollyufc_region_curve *curve = mark->history->mark.curve;
  span_extend(thread, mark, ending.end_ns);
  if (curve && ending.is_whole &&
      mark->span.seconds >= LEAST_SHARE * (double)(ending.end_ns - ending.start_ns) * 1e-9)
    pollyufc_learning_add_mark(thread, mark, ending.start_ns, ending.end_ns, ending.iterations);
  if (curve)
    pollyufc_window_charge(thread, curve, &mark->span, mark->span.seconds - mark->charged_seconds,
                           mark->turn);
  pollyufc_trace_note_mark(thread, mark, ending.start_ns, ending.end_ns, ending.goes_on);
}

/* Keeps the mix and the request up to date while no region does. */
static void marks_tend(struct pollyufc_thread *thread, bool has_changed, int64_t now_ns) {
  bool is_due = now_ns - thread->marks->tended_ns >= TEND_NS * pollyufc_state.thrift;
  if (is_due) {
    thread->marks->tended_ns = now_ns;
    marks_revive(now_ns);
    if (!thread->depth)
      pollyufc_window_close(thread, now_ns);
  }
  if (is_due || has_changed)
    pollyufc_choice_resume(thread, now_ns);
}

/* Returns whether it had a request of its own. */
static bool mark_pop(struct pollyufc_thread *thread, bool is_whole, int64_t now_ns) {
  struct pollyufc_open_mark *mark = pollyufc_thread_mark(thread);
  struct pollyufc_history *history = mark->history;
  marks_count(thread, now_ns);
  thread->marks->depth--;
  mark_add_total(mark, 1);
  if (mark->owner == mark) {
    stretch_end(mark);
    span_end(thread, mark,
             (struct ending){mark->loop.block_ns, now_ns, is_whole && !mark->loop.is_counting, 0,
                             false});
  }
  if (is_whole) {
    history->recent_ns[1] = history->recent_ns[0];
    history->recent_ns[0] = now_ns - mark->start_ns;
    history->mark.stride = pollyufc_loop_last_stride(&mark->loop, now_ns);
  }
  history_judge_run(thread, mark->entries, now_ns - mark->start_ns, now_ns);
  if (!thread->marks->depth)
    pollyufc_shares_note_marked(thread, false, now_ns);
  return mark->owner == mark;
}

/* The thread's open mark of a region, or NULL. */
static struct pollyufc_open_mark *mark_find(const struct pollyufc_thread *thread,
                                            const struct pollyufc_region_info *region) {
  for (unsigned depth = thread->marks ? thread->marks->depth : 0; depth-- > 0;)
    if (thread->marks->open[depth].entries->region == region)
      return &thread->marks->open[depth];
  return NULL;
}

/* Ends the marks within `outer`, whose exits were missed. */
static void marks_pop_to(struct pollyufc_thread *thread, const struct pollyufc_open_mark *outer,
                         int64_t now_ns) {
  while (pollyufc_thread_mark(thread) != outer)
    mark_pop(thread, false, now_ns);
}

static bool marks_pop_below(struct pollyufc_thread *thread, uintptr_t stack, int64_t now_ns) {
  bool has_changed = false;
  while (pollyufc_thread_mark(thread) && pollyufc_thread_mark(thread)->stack < stack)
    has_changed |= mark_pop(thread, false, now_ns);
  return has_changed;
}

struct preparation {
  struct pollyufc_region_info *region;
  unsigned threads;
};

static void thread_prepare(void *data) {
  const struct preparation *preparation = data;
  struct pollyufc_region_info *region = preparation->region;
  pollyufc_thread_prepare(region);
  struct pollyufc_thread *thread = pollyufc_this_thread;
  struct pollyufc_history *history = pollyufc_thread_history(thread, region, 0);
  if (!history)
    return;
  if (!thread->marks)
    thread->marks = pollyufc_allocate(sizeof *thread->marks);
  if (pollyufc_state.settings.learn)
    pollyufc_trace_note_machine(region->machine, !region->machine->uncalibrated);
  pollyufc_choice_prepare(region);
  const struct pollyufc_outside *outside = pollyufc_outside_get(
      region->machine, preparation->threads * pollyufc_region_copies(region, preparation->threads));
  if (outside && outside != history->mark.outside)
    history->mark = (struct pollyufc_mark_history){.outside = outside};
  history->threads = preparation->threads;
}

/* NULL without memory. */
static struct pollyufc_history *history_get(struct pollyufc_region_info *region, unsigned threads) {
  struct pollyufc_history *history = pollyufc_thread_history(pollyufc_this_thread, region, 0);
  if (!history || !history->is_counted ||
      (threads != history->threads && !mark_find(pollyufc_this_thread, region))) {
    pollyufc_slow_path(thread_prepare, &(struct preparation){region, threads});
    history = pollyufc_thread_history(pollyufc_this_thread, region, 0);
  }
  return history && history->mark.outside && pollyufc_this_thread->marks ? history : NULL;
}

/* A function that runs long may do other work for each of its callers. */
static struct pollyufc_history *history_in_context(const struct pollyufc_thread *thread,
                                                   struct pollyufc_history *entries) {
  const struct pollyufc_marks *marks = thread->marks;
  if (!marks->depth || !entries->region->may_cap ||
      !pollyufc_change_pays(entries->region->machine,
                            (double)pollyufc_history_usual_ns(entries) * 1e-9))
    return entries;
  uint64_t hash = 0;
  for (unsigned depth = 0; depth < marks->depth; depth++)
    hash = 31 * hash + marks->open[depth].entries->region->hash;
  struct pollyufc_history *history =
      history_get(pollyufc_mark_context(entries->region, hash), entries->threads);
  if (history && history->recent_ns[0] < 0)
    history->recent_ns[0] = entries->recent_ns[0];
  return history ? history : entries;
}

static bool mark_absorbs(const struct pollyufc_open_mark *outer,
                         const struct pollyufc_history *history) {
  const struct pollyufc_region_curve *curve = outer->history->mark.curve;
  int64_t usual_ns = pollyufc_history_usual_ns(history);
  int64_t unit_ns = outer->loop.iteration_ns ? outer->loop.iteration_ns
                                             : pollyufc_history_usual_ns(outer->history);
  return usual_ns >= 0 && !pollyufc_change_pays(history->region->machine, usual_ns * 1e-9) &&
         unit_ns >= 0 && unit_ns <= ABSORBING_NS && !(curve && curve->is_erratic) &&
         history->region->fixed_cap_khz == outer->history->region->fixed_cap_khz &&
         history->region->policy.max_slowdown_percent >=
             outer->history->region->policy.max_slowdown_percent;
}

/* From now on the mark is timed and capped by itself. `outer` has been so far, or is NULL. */
static void mark_take_over(struct pollyufc_thread *thread, struct pollyufc_open_mark *mark,
                           struct pollyufc_open_mark *outer, int64_t now_ns) {
  if (outer)
    mark_interrupt(outer);
  mark->is_alone = history_is_alone(mark->history);
  mark->stretch_seconds = 0;
  span_start(thread, mark, now_ns);
  atomic_signal_fence(memory_order_seq_cst);
  mark->owner = mark;
}

/* An entry that is not timed counts as a run of no length, so that a recursion, or a call from a
 * modelled region, costs no more than a short mark. */
int64_t pollyufc_marks_begin(struct pollyufc_region_info *region, unsigned threads,
                             uintptr_t stack) {
  struct pollyufc_history *history = history_get(region, threads);
  if (!history) {
    __atomic_store_n(&region->mark.gate, 0, __ATOMIC_RELAXED);
    return 0;
  }
  struct pollyufc_thread *thread = pollyufc_this_thread;
  struct pollyufc_marks *marks = thread->marks;
  int64_t now_ns = pollyufc_clock_now_ns();
  const struct pollyufc_open_mark *same = mark_find(thread, region);
  bool has_changed = marks_pop_below(thread, stack, now_ns);
  while (same && same->stack == stack && mark_find(thread, region))
    has_changed |= mark_pop(thread, false, now_ns);
  if (thread->depth || thread->wait_ns || marks->depth == POLLYUFC_MAX_NESTING ||
      (same && mark_find(thread, region))) {
    history_judge_run(thread, history, 0, now_ns);
    return 0;
  }
  marks_count(thread, now_ns);
  struct pollyufc_open_mark *outer = marks->depth ? pollyufc_thread_mark(thread)->owner : NULL;
  struct pollyufc_open_mark *mark = &marks->open[marks->depth];
  mark->entries = history;
  mark->history = history = history_in_context(thread, history);
  mark->stack = stack;
  mark->threads = threads;
  mark->start_ns = now_ns;
  mark->own_ns = 0;
  mark->loop =
      pollyufc_loop_start(history->mark.stride, pollyufc_history_usual_ns(history), now_ns);
  mark->owner = outer;
  if (!outer)
    pollyufc_shares_note_marked(thread, true, now_ns);
  if (!outer || !mark_absorbs(outer, history))
    mark_take_over(thread, mark, outer, now_ns);
  atomic_signal_fence(memory_order_seq_cst);
  marks->depth++;
  marks_tend(thread, has_changed || mark->owner == mark, now_ns);
  return mark->loop.stride;
}

/* A mark that was absorbed may turn out long. */
int64_t pollyufc_marks_report(const struct pollyufc_region_info *region) {
  struct pollyufc_thread *thread = pollyufc_this_thread;
  struct pollyufc_open_mark *mark = mark_find(thread, region);
  if (!mark)
    return INT64_MAX;
  int64_t now_ns = pollyufc_clock_now_ns();
  marks_pop_to(thread, mark, now_ns);
  marks_count(thread, now_ns);
  bool ends_block = pollyufc_loop_report(&mark->loop, mark->owner->is_alone, now_ns);
  bool has_grown =
      mark->owner != mark && (double)(now_ns - mark->start_ns) * 1e-9 >= LONG_STRETCH_SECONDS;
  if (has_grown) {
    pollyufc_loop_next_block(&mark->loop, now_ns);
    mark_take_over(thread, mark, mark->owner, now_ns);
  } else if (ends_block && mark->owner == mark) {
    int64_t start_ns = mark->loop.block_ns;
    double iterations = pollyufc_loop_next_block(&mark->loop, now_ns);
    span_end(thread, mark, (struct ending){start_ns, now_ns, iterations > 0, iterations, true});
    mark_add_total(mark, 0);
    span_start(thread, mark, now_ns);
  }
  marks_tend(thread, has_grown || ends_block, now_ns);
  return mark->loop.stride;
}

void pollyufc_marks_end(const struct pollyufc_region_info *region) {
  struct pollyufc_thread *thread = pollyufc_this_thread;
  const struct pollyufc_open_mark *mark = mark_find(thread, region);
  if (!mark)
    return;
  int64_t now_ns = pollyufc_clock_now_ns();
  marks_pop_to(thread, mark, now_ns);
  marks_tend(thread, mark_pop(thread, true, now_ns), now_ns);
}

void pollyufc_marks_unwind(uintptr_t stack) {
  if (pollyufc_thread_mark(pollyufc_this_thread))
    marks_pop_below(pollyufc_this_thread, stack, pollyufc_clock_now_ns());
}

void pollyufc_marks_pause(struct pollyufc_thread *thread, int64_t now_ns) {
  struct pollyufc_open_mark *mark = pollyufc_thread_mark(thread);
  if (!mark)
    return;
  marks_count(thread, now_ns);
  mark_interrupt(mark->owner);
}

void pollyufc_marks_resume(struct pollyufc_thread *thread, double skipped_seconds, int64_t now_ns) {
  struct pollyufc_marks *marks = thread->marks;
  if (!marks)
    return;
  marks->counted_ns = now_ns;
  marks->waited_ns = thread->waited_ns;
  marks->skipped_ns =
      marks->depth ? pollyufc_clock_earlier(marks->skipped_ns + (int64_t)(skipped_seconds * 1e9),
                                            MOST_SKIPPED_NS * pollyufc_state.thrift)
                   : 0;
  marks_revive(now_ns);
}

void pollyufc_marks_after_fork(void) {
  for (struct pollyufc_region_info *region = pollyufc_newest_region(); region;
       region = region->older) {
    region->mark.count = 0;
    region->mark.own_ns = 0;
    for (struct pollyufc_region_curve *curve = region->curves; curve; curve = curve->next)
      curve->learner.is_unreported = false;
  }
  struct pollyufc_marks *marks = pollyufc_this_thread->marks;
  int64_t now_ns = pollyufc_clock_now_ns();
  for (unsigned depth = 0; marks && depth < marks->depth; depth++) {
    struct pollyufc_open_mark *mark = &marks->open[depth];
    mark->span = (struct pollyufc_exposure){0};
    mark->late_seconds = mark->charged_seconds = 0;
    mark->own_ns = 0;
    mark->loop.block_ns = marks->counted_ns = now_ns;
    mark->loop.iterations = 0;
  }
}
