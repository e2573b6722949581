#include "governor/arbiter.h"

void pollyufc_vote_sum_add(struct pollyufc_vote_sum *sum, struct pollyufc_vote vote) {
  if (vote.khz > sum->highest_khz)
    sum->highest_khz = vote.khz;
  if (vote.waiting_khz > sum->waiting_khz)
    sum->waiting_khz = vote.waiting_khz;
  sum->has_asker |= vote.is_asking && vote.khz != 0 && vote.khz != POLLYUFC_NO_CAP;
  sum->has_pin |= vote.is_pinned;
}

enum pollyufc_verdict pollyufc_vote_sum_decide(const struct pollyufc_vote_sum *sum,
                                               enum pollyufc_verdict cover,
                                               struct pollyufc_limit_request *request) {
  *request = (struct pollyufc_limit_request){0};
  bool all_wait = sum->highest_khz == 0 && sum->waiting_khz != 0;
  uint32_t khz = all_wait ? sum->waiting_khz : sum->highest_khz;
  if (all_wait ? khz == POLLYUFC_NO_CAP : !sum->has_asker)
    return POLLYUFC_VERDICT_IDLE;
  if (cover != POLLYUFC_VERDICT_GRANTED)
    return cover;
  if (khz == POLLYUFC_NO_CAP)
    return POLLYUFC_VERDICT_NEEDED;
  *request = (struct pollyufc_limit_request){khz, sum->has_pin};
  return POLLYUFC_VERDICT_GRANTED;
}
