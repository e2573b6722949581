#include "governor/arbiter.h"

void pollyufc_tally_add(struct pollyufc_tally *tally, struct pollyufc_vote vote) {
  if (vote.khz > tally->highest_khz)
    tally->highest_khz = vote.khz;
  tally->has_asker |= vote.is_asking && vote.khz != 0 && vote.khz != POLLYUFC_NO_CAP;
  tally->has_pin |= vote.is_pinned;
}

enum pollyufc_verdict pollyufc_tally_decide(const struct pollyufc_tally *tally, bool is_covered,
                                            struct pollyufc_wish *wish) {
  *wish = (struct pollyufc_wish){0};
  if (!tally->has_asker)
    return POLLYUFC_VERDICT_IDLE;
  if (!is_covered)
    return POLLYUFC_VERDICT_UNCOVERED;
  if (tally->highest_khz == POLLYUFC_NO_CAP)
    return POLLYUFC_VERDICT_NEEDED;
  *wish = (struct pollyufc_wish){tally->highest_khz, tally->has_pin};
  return POLLYUFC_VERDICT_GRANTED;
}
