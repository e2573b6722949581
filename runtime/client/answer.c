/* Evaluations share a budget of 0.5% of the time that passes. It is kept as the moment at which all
 * earlier ones will have been paid for. The more an answer is needed, the further ahead of the
 * clock that moment may be. */
#include "client/answer.h"

#include "client/box.h"
#include "client/estimate.h"
#include "client/guest.h"
#include "client/process.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { TIME_PER_EVALUATION_TIME = 200, MS = 1000 * 1000 };

/* Evaluation time that may be spent in advance: for a long and for a short execution, each without
 * and with a near answer. */
static const int64_t ADVANCE_NS[2][2] = {{50 * MS, 20 * MS}, {2 * MS, 0}};

/* Faster than a core runs, so that an execution is not thought longer than it is. */
static const double LEAST_NS_PER_OPERATION = 0.05;

static pthread_mutex_t answers_mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int64_t paid_ns;

void pollyufc_answers_lock(void) { pthread_mutex_lock(&answers_mutex); }

void pollyufc_answers_unlock(void) { pthread_mutex_unlock(&answers_mutex); }

struct pollyufc_answer *pollyufc_answer_retain(struct pollyufc_answer *answer) {
  if (answer)
    answer->references++;
  return answer;
}

void pollyufc_answer_release(struct pollyufc_answer *answer) {
  if (!answer || --answer->references)
    return;
  free(answer->plan);
  free(answer);
}

/* 0 for the answer to this very question, up to 2 for a near one, and more for a far one. */
static double answer_distance(const struct pollyufc_record *record,
                              const struct pollyufc_answer *answer,
                              const struct pollyufc_question *question) {
  if (!answer)
    return INFINITY;
  const struct pollyufc_question *asked = &answer->question;
  bool alike = asked->threads == question->threads && asked->copies == question->copies &&
               asked->warm_arrays == question->warm_arrays;
  if (alike && !memcmp(asked->sizes, question->sizes, record->size_count * sizeof *asked->sizes))
    return 0;
  double ratio = (asked->operations + 1) / (question->operations + 1);
  double distance = ratio < 1 ? 1 / ratio : ratio;
  /* Marked regions of one length may differ in intensity, which decides their cap. */
  for (unsigned i = 0; !record->summary && i < POLLYUFC_MARK_SIZES; i++) {
    ratio = (pollyufc_mark_figure(asked->sizes, i) + 1) /
            (pollyufc_mark_figure(question->sizes, i) + 1);
    distance = fmax(distance, fmax(ratio, 1 / ratio));
  }
  return alike ? distance : distance + 2;
}

enum pollyufc_fit pollyufc_answer_fit(const struct pollyufc_record *record,
                                      const struct pollyufc_answer *answer,
                                      const struct pollyufc_question *question) {
  double distance = answer_distance(record, answer, question);
  return distance == 0 ? POLLYUFC_FIT_EXACT : distance <= 2 ? POLLYUFC_FIT_NEAR : POLLYUFC_FIT_FAR;
}

/* Puts `answer` first, over the one at `index`. */
static void answers_promote(struct pollyufc_record *record, unsigned index,
                            struct pollyufc_answer *answer) {
  for (; index > 0; index--)
    record->answers[index] = record->answers[index - 1];
  record->answers[0] = answer;
}

/* A new reference to the closest answer, or NULL if there is none. */
static struct pollyufc_answer *answers_search(struct pollyufc_record *record,
                                              const struct pollyufc_question *question) {
  pollyufc_answers_lock();
  unsigned best = 0;
  double least = INFINITY;
  for (unsigned i = 0; i < POLLYUFC_MAX_ANSWERS && record->answers[i] && least > 0; i++) {
    double distance = answer_distance(record, record->answers[i], question);
    if (distance < least) {
      least = distance;
      best = i;
    }
  }
  struct pollyufc_answer *answer = pollyufc_answer_retain(record->answers[best]);
  answers_promote(record, best, answer);
  pollyufc_answers_unlock();
  return answer;
}

static void answers_add(struct pollyufc_record *record, struct pollyufc_answer *answer) {
  pollyufc_answers_lock();
  struct pollyufc_answer *oldest = record->answers[POLLYUFC_MAX_ANSWERS - 1];
  answers_promote(record, POLLYUFC_MAX_ANSWERS - 1, pollyufc_answer_retain(answer));
  pollyufc_answers_unlock();
  pollyufc_answer_release(oldest);
}

static bool execution_repays(const struct pollyufc_record *record,
                             const struct pollyufc_question *question) {
  return question->operations >= POLLYUFC_SHORT_OPERATIONS &&
         question->operations / question->threads * LEAST_NS_PER_OPERATION >=
             (double)record->evaluation_ns * TIME_PER_EVALUATION_TIME;
}

static bool budget_allows(const struct pollyufc_question *question, enum pollyufc_fit fit,
                          int64_t now_ns) {
  bool is_short = question->operations < POLLYUFC_SHORT_OPERATIONS;
  bool makes_do = fit == POLLYUFC_FIT_NEAR && !(is_short && pollyufc_process.tracing);
  return paid_ns - now_ns <= ADVANCE_NS[is_short][makes_do] * TIME_PER_EVALUATION_TIME;
}

struct evaluation {
  struct pollyufc_record *record;
  const struct pollyufc_question *question;
  int64_t now_ns;
  struct pollyufc_answer *answer;
};

/* A trace gives figures for every region, so there the first answer is always afforded. */
static bool evaluation_is_due(const struct evaluation *evaluation) {
  enum pollyufc_fit fit =
      pollyufc_answer_fit(evaluation->record, evaluation->answer, evaluation->question);
  return fit != POLLYUFC_FIT_EXACT &&
         (budget_allows(evaluation->question, fit, evaluation->now_ns) ||
          execution_repays(evaluation->record, evaluation->question) ||
          (!evaluation->answer && pollyufc_process.tracing));
}

static void evaluation_search(struct evaluation *evaluation) {
  struct pollyufc_answer *held = evaluation->answer;
  evaluation->answer = answers_search(evaluation->record, evaluation->question);
  pollyufc_answer_release(held);
}

/* What the guard has learnt holds for nearby sizes that get the same cap from the model. */
static void answer_inherit(struct pollyufc_answer *answer, const struct pollyufc_answer *near,
                           unsigned phase_count) {
  for (unsigned i = 0; i < phase_count; i++)
    if (answer->phases[i].model_cap_khz == near->phases[i].model_cap_khz)
      answer->phases[i].cap_khz = near->phases[near->phases[i].stage].cap_khz;
}

/* Searches again first: another thread may have answered while this one waited. */
static void evaluation_run(void *data) {
  struct evaluation *evaluation = data;
  struct pollyufc_record *record = evaluation->record;
  evaluation_search(evaluation);
  if (!evaluation_is_due(evaluation))
    return;
  int64_t start_ns = pollyufc_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  struct pollyufc_answer *answer = pollyufc_estimate_answer(record, evaluation->question);
  record->evaluation_ns = pollyufc_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
  if (!execution_repays(record, evaluation->question))
    paid_ns = (paid_ns > evaluation->now_ns ? paid_ns : evaluation->now_ns) +
              record->evaluation_ns * TIME_PER_EVALUATION_TIME;
  if (!answer)
    return;
  if (pollyufc_answer_fit(record, evaluation->answer, evaluation->question) == POLLYUFC_FIT_NEAR)
    answer_inherit(answer, evaluation->answer, record->phase_count);
  answers_add(record, answer);
  pollyufc_answer_release(evaluation->answer);
  evaluation->answer = answer;
}

/* A short execution with a near answer in hand does not even take the lock. */
void pollyufc_answer_update(struct pollyufc_answer **held, struct pollyufc_record *record,
                            const struct pollyufc_question *question, int64_t now_ns) {
  enum pollyufc_fit fit = pollyufc_answer_fit(record, *held, question);
  if (fit == POLLYUFC_FIT_EXACT ||
      (fit == POLLYUFC_FIT_NEAR && question->operations < POLLYUFC_SHORT_OPERATIONS &&
       !budget_allows(question, fit, now_ns)))
    return;
  struct evaluation evaluation = {record, question, now_ns, *held};
  evaluation_search(&evaluation);
  if (evaluation_is_due(&evaluation))
    pollyufc_detour(evaluation_run, &evaluation);
  *held = evaluation.answer;
}
