/* What the model said about a region for one set of sizes, and the bounded memory of it. */
#ifndef POLLYUFC_CLIENT_ANSWER_H
#define POLLYUFC_CLIENT_ANSWER_H

#include "client/guard.h"
#include "client/record.h"

struct pollyufc_question {
  const int64_t *sizes;
  double operations; /* Their cheap bound. */
  unsigned threads;
  unsigned copies; /* Threads and ranks that may run such an execution side by side. */
  uint64_t warm_arrays;
};

struct pollyufc_figures {
  double flops;
  double dram_bytes;
  double seconds; /* Uncapped. */
  double joules;  /* Under the model's cap. */
};

static inline void pollyufc_figures_add(struct pollyufc_figures *total,
                                        const struct pollyufc_figures *figures, double count) {
  total->flops += count * figures->flops;
  total->dram_bytes += count * figures->dram_bytes;
  total->seconds += count * figures->seconds;
  total->joules += count * figures->joules;
}

struct pollyufc_phase_answer {
  unsigned stage; /* The first phase of its stage, which holds the cap for them all. */
  uint32_t model_cap_khz;
  _Atomic uint32_t cap_khz; /* The guard may raise it. */
  bool compute_bound;
  double visit_count; /* In one execution. */
  struct pollyufc_figures visit;
  atomic_bool guard_is_taken;
  struct pollyufc_guard guard;
};

struct pollyufc_answer {
  atomic_uint references;
  struct pollyufc_question question;
  int64_t sizes[POLLYUFC_MAX_SIZES];
  double seconds;             /* Uncapped, of the whole execution. */
  struct pollyufc_plan *plan; /* Kept only for the simulated device. */
  struct pollyufc_phase_answer phases[];
};

enum pollyufc_fit {
  POLLYUFC_FIT_FAR,  /* Its figures can be scaled, but its cap does not hold. */
  POLLYUFC_FIT_NEAR, /* For other sizes, with at most twice or half the operations. */
  POLLYUFC_FIT_EXACT,
};

/* `answer` may be NULL. */
enum pollyufc_fit pollyufc_answer_fit(const struct pollyufc_record *record,
                                      const struct pollyufc_answer *answer,
                                      const struct pollyufc_question *question);

/* Replaces *held, the caller's last answer or NULL, by the best one that can be afforded. */
void pollyufc_answer_update(struct pollyufc_answer **held, struct pollyufc_record *record,
                            const struct pollyufc_question *question, int64_t now_ns);

/* Both take NULL. */
struct pollyufc_answer *pollyufc_answer_retain(struct pollyufc_answer *answer);
void pollyufc_answer_release(struct pollyufc_answer *answer);

void pollyufc_answers_lock(void);
void pollyufc_answers_unlock(void);

#endif
