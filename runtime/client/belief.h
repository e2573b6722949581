/* A curve of slowdowns from what the model says and what the clock has found. Pure functions. */
#ifndef POLLYUFC_CLIENT_BELIEF_H
#define POLLYUFC_CLIENT_BELIEF_H

#include "client/evidence.h"

/* What a curve rests on, the weakest first. */
enum pollyufc_confidence {
  POLLYUFC_CONFIDENCE_NONE,
  POLLYUFC_CONFIDENCE_ASSUMED,
  POLLYUFC_CONFIDENCE_MODEL,
  POLLYUFC_CONFIDENCE_MEASURED,
};

enum pollyufc_outlook {
  POLLYUFC_SAFE,    /* The slowdown limit holds for it. */
  POLLYUFC_LIKELY,  /* What a cap is taken to have cost. */
  POLLYUFC_HOPEFUL, /* Not ruled out. Trials come from it. */
  POLLYUFC_OUTLOOKS,
};

struct pollyufc_belief {
  enum pollyufc_confidence confidence;
  bool is_suspect;       /* The clock hints that the safe curve is not. */
  bool has_risen;        /* It has shown so, in the last revision. */
  unsigned lowest_point; /* That has a finding. */
  float slowdowns[POLLYUFC_OUTLOOKS][POLLYUFC_COST_POINTS];
  float raised[POLLYUFC_COST_POINTS]; /* What has replaced a model that proved too hopeful. */
};

/* `model` rests on `basis`. With none, it is only a guess for the likely curve. The belief is zero
 * before its first revision. */
void pollyufc_belief_revise(struct pollyufc_belief *belief, const struct pollyufc_cost_curve *model,
                            enum pollyufc_confidence basis,
                            const struct pollyufc_evidence *evidence);

#endif
