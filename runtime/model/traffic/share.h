/* The share of its instances in which a statement under a test on data runs. */
#ifndef POLLYUFC_MODEL_TRAFFIC_SHARE_H
#define POLLYUFC_MODEL_TRAFFIC_SHARE_H

#include "model/traffic/decoded.h"

struct share {
  double passing;
  double starting; /* The chance that a test passes after one that failed. */
};

struct share pollyufc_share_of(const struct condition *condition, const int64_t *sizes);

/* The chance that at least one of some consecutive tests passes. */
double pollyufc_share_any(struct share share, double tests);

#endif
