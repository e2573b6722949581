#include "client/learning.h"

#include "client/state.h"
#include "client/trace.h"
#include "support/clock.h"

#include <math.h>

enum { TIMING_NS = 24 * POLLYUFC_MS }; /* Shorter work is added up for so long. */

static const double TURN_SECONDS = 0.1; /* The least that counts as one, for a search's patience. */
/* A short execution that takes this much longer than the last two has lost its CPU. */
static const double PREEMPTED = 1.5;

/* Some work that has been timed. */
struct lesson {
  const struct pollyufc_region_info *region;
  struct pollyufc_region_curve *curve;
  uint64_t unit_hash;
  double unit_size;
  double iterations; /* 0 for a whole execution. */
  const struct pollyufc_exposure *span;
  int64_t start_ns;
  int64_t end_ns;
  enum pollyufc_news news;
};

/* It follows the largest size that still occurs, and whole executions before iterations. Sizes that
 * share a curve share their rounds too, but iterations may have told another story than the whole.
 */
static bool learner_follows(struct pollyufc_learner *learner, struct lesson *lesson) {
  bool is_iteration = lesson->iterations > 0,
       is_same_size = lesson->unit_hash == learner->unit_hash;
  if (!is_same_size || is_iteration != learner->unit_is_iteration) {
    bool is_better = is_same_size ? !is_iteration : lesson->unit_size >= 2 * learner->unit_size;
    if (!is_better && lesson->end_ns < learner->unit_end_ns)
      return false;
    pollyufc_evidence_change_unit(&learner->evidence);
    if (is_same_size) {
      pollyufc_evidence_restart(&learner->evidence);
      lesson->news = POLLYUFC_NEWS_DOUBT;
    }
    learner->timing.seconds = learner->last_timing_seconds = 0;
    learner->unit_hash = lesson->unit_hash;
    learner->unit_is_iteration = is_iteration;
    learner->unit_size = lesson->unit_size;
  }
  learner->unit_end_ns =
      lesson->end_ns + 2 * POLLYUFC_SECOND + 16 * (lesson->end_ns - lesson->start_ns);
  return true;
}

static void curve_revise(void *data) {
  const struct lesson *lesson = data;
  pollyufc_curve_revise(lesson->curve, lesson->region, lesson->news);
}

static void timing_end(struct pollyufc_learner *learner, struct lesson *lesson) {
  struct pollyufc_timing timing = learner->timing;
  timing.depth /= timing.seconds;
  enum pollyufc_news news =
      pollyufc_evidence_add(&learner->evidence, &lesson->curve->model, timing);
  lesson->news = news > lesson->news ? news : lesson->news;
  learner->search.idle_turns +=
      fmin(1, (lesson->end_ns - learner->last_timing_ns) * 1e-9 / TURN_SECONDS);
  learner->last_timing_ns = lesson->end_ns;
  learner->last_timing_seconds = timing.seconds;
  learner->timing.seconds = 0;
}

/* A time counts for the limit that was really in force, which a neighbour or an operator may have
 * kept above the request. The simulated device stretches the clock. Returns whether a timing ended.
 */
static bool timing_extend(struct pollyufc_learner *learner, struct lesson *lesson) {
  const struct pollyufc_exposure *span = lesson->span;
  const struct pollyufc_cost_curve *range = &lesson->curve->model;
  struct pollyufc_timing *timing = &learner->timing;
  unsigned point = pollyufc_cost_curve_point(range, span->applied_khz);
  bool was_cut = point != timing->point && timing->seconds > learner->last_timing_seconds / 4;
  if (was_cut)
    timing_end(learner, lesson);
  if (point != timing->point || timing->seconds == 0) {
    *timing = (struct pollyufc_timing){.point = point};
    learner->timing_start_ns = lesson->start_ns;
  }
  double seconds = pollyufc_state_is_simulated() ? span->effect.seconds : span->seconds;
  timing->seconds += seconds;
  timing->depth += seconds * pollyufc_exposure_depth(span, range->max_khz);
  timing->units += fmax(1, lesson->iterations);
  learner->seconds[point] += span->seconds;
  learner->is_unreported = true;
  bool is_full = lesson->end_ns - learner->timing_start_ns >= TIMING_NS;
  if (is_full)
    timing_end(learner, lesson);
  return was_cut || is_full;
}

/* A curve that has proved too hopeful must leave the mix at once. */
static void lesson_conclude(struct pollyufc_thread *thread, struct lesson *lesson) {
  struct pollyufc_region_curve *curve = lesson->curve;
  const struct pollyufc_learner *learner = &curve->learner;
  uint32_t from_khz = curve->cap_khz;
  if (lesson->news) {
    pollyufc_slow_path(curve_revise, lesson);
    if (learner->belief.has_risen ||
        (lesson->news == POLLYUFC_NEWS_DOUBT && curve->cap_khz > from_khz))
      pollyufc_mix_forget(&thread->mix);
    if (learner->belief.has_risen && curve->basis && curve->cap_khz > from_khz)
      pollyufc_trace_note_raise(lesson->region, curve, from_khz, lesson->end_ns);
  }
  double seconds = (lesson->end_ns - lesson->start_ns) * 1e-9;
  curve->timed_seconds = (float)seconds;
  curve->is_erratic = pollyufc_search_is_hopeless(&learner->evidence);
  curve->urge = (float)pollyufc_search_urge(&learner->search, &learner->belief, &learner->evidence,
                                            curve->basis, seconds);
}

/* A thread that finds the learner taken goes without it. */
static void lesson_teach(struct pollyufc_thread *thread, struct lesson *lesson) {
  struct pollyufc_learner *learner = &lesson->curve->learner;
  if (!(lesson->span->seconds > 0) || atomic_exchange(&learner->is_taken, true))
    return;
  if (learner_follows(learner, lesson) && (timing_extend(learner, lesson) || lesson->news))
    lesson_conclude(thread, lesson);
  atomic_store_explicit(&learner->is_taken, false, memory_order_release);
}

enum pollyufc_turn pollyufc_learning_turn(const struct pollyufc_thread *thread,
                                          struct pollyufc_history *history,
                                          const struct pollyufc_region_curve *curve,
                                          int64_t now_ns) {
  double seconds = history->turn_ns ? (now_ns - history->turn_ns) * 1e-9 : 0;
  history->turn_seconds =
      history->turn_seconds > 0
          ? (3 * history->turn_seconds + fmin(seconds, 4 * history->turn_seconds)) / 4
          : seconds;
  history->turn_ns = now_ns;
  bool has_trial = curve->trial_khz &&
                   pollyufc_trial_is_affordable(&history->region->policy,
                                                thread->mix.credit_seconds, curve->timed_seconds);
  return history->turn =
             pollyufc_turn_next(history->turn, curve->urge,
                                now_ns >> pollyufc_slot_bits(history->turn_seconds), has_trial);
}

/* NULL if the interval is not guarded. */
static struct pollyufc_region_curve *
guarded_curve(const struct pollyufc_timed_execution *execution) {
  return pollyufc_state.settings.guard && execution->match.fit == POLLYUFC_FIT_EXACT &&
                 !execution->region->fixed_cap_khz
             ? execution->match.estimate->phases[execution->interval.phase].curve
             : NULL;
}

enum pollyufc_turn pollyufc_learning_interval_turn(const struct pollyufc_thread *thread,
                                                   const struct pollyufc_timed_execution *execution,
                                                   int64_t now_ns) {
  const struct pollyufc_region_curve *curve = guarded_curve(execution);
  struct pollyufc_history *history =
      pollyufc_thread_history(thread, execution->region, execution->interval.phase);
  if (!curve || !history || curve->learner.unit_hash != execution->match.estimate->key_hash)
    return POLLYUFC_TURN_STANDING;
  return pollyufc_learning_turn(thread, history, curve, now_ns);
}

static void execution_teach(struct pollyufc_thread *thread,
                            const struct pollyufc_timed_execution *execution, struct lesson lesson,
                            double seconds) {
  lesson.curve = guarded_curve(execution);
  if (!lesson.curve)
    return;
  const struct pollyufc_region_estimate *estimate = execution->match.estimate;
  struct pollyufc_exposure span = {0};
  pollyufc_exposure_add(&span,
                        estimate->truths ? &estimate->truths[execution->interval.phase] : NULL,
                        lesson.start_ns, lesson.end_ns, seconds);
  lesson.region = execution->region;
  lesson.unit_hash = estimate->key_hash;
  lesson.unit_size = estimate->seconds;
  lesson.span = &span;
  lesson_teach(thread, &lesson);
}

void pollyufc_learning_add_interval(struct pollyufc_thread *thread,
                                    const struct pollyufc_timed_execution *execution) {
  const struct pollyufc_interval *interval = &execution->interval;
  if (interval->loop.is_counting || interval->end_ns >= interval->lease_end_ns)
    return;
  double ns = (double)(interval->end_ns - interval->start_ns);
  if (!execution->is_long && execution->history->recent_ns[1] >= 0)
    ns = fmin(ns, PREEMPTED * (double)execution->expected_ns);
  execution_teach(thread, execution,
                  (struct lesson){.start_ns = interval->start_ns, .end_ns = interval->end_ns},
                  ns * 1e-9);
}

void pollyufc_learning_add_block(struct pollyufc_thread *thread,
                                 const struct pollyufc_timed_execution *execution, int64_t start_ns,
                                 int64_t end_ns, double iterations) {
  if (iterations > 0)
    execution_teach(
        thread, execution,
        (struct lesson){.iterations = iterations, .start_ns = start_ns, .end_ns = end_ns},
        (end_ns - start_ns) * 1e-9);
}

void pollyufc_learning_add_mark(struct pollyufc_thread *thread,
                                const struct pollyufc_open_mark *mark, int64_t start_ns,
                                int64_t end_ns, double iterations) {
  if (!mark->history->region->fixed_cap_khz)
    lesson_teach(thread, &(struct lesson){.region = mark->history->region,
                                          .curve = mark->history->mark.curve,
                                          .iterations = iterations,
                                          .span = &mark->span,
                                          .start_ns = start_ns,
                                          .end_ns = end_ns});
}
