/* The library's calls to the model. */
#ifndef POLLYUFC_CLIENT_ESTIMATE_H
#define POLLYUFC_CLIENT_ESTIMATE_H

#include "client/answer.h"

/* An answer with one reference; NULL without memory. Call it in a detour. */
struct pollyufc_answer *pollyufc_estimate_answer(const struct pollyufc_record *record,
                                                 const struct pollyufc_question *question);

/* What the simulated device does to some work. */
struct pollyufc_effect {
  double time_ratio; /* Over the time without a cap. */
  double watts;
};

/* For the stage of `phase` under `cap_khz`. `answer` may be NULL, for code outside the model. */
struct pollyufc_effect pollyufc_estimate_effect(const struct pollyufc_machine *machine,
                                                const struct pollyufc_answer *answer,
                                                unsigned phase, uint32_t cap_khz);

#endif
