/* The estimates that a region remembers, and when a new one can be afforded. */
#ifndef POLLYUFC_CLIENT_ESTIMATES_H
#define POLLYUFC_CLIENT_ESTIMATES_H

#include "client/curve.h"

enum pollyufc_fit {
  POLLYUFC_FIT_FAR,  /* Its figures can be scaled, but its cap does not hold. */
  POLLYUFC_FIT_NEAR, /* For other sizes, with at most twice or half the operations. */
  POLLYUFC_FIT_EXACT,
};

/* An estimate, which is not overwritten while it is held, and how it fits a key. Zero is empty. */
struct pollyufc_match {
  struct pollyufc_region_estimate *estimate;
  enum pollyufc_fit fit;
  double scale; /* From the estimate's figures to the key's. */
};

/* Replaces the caller's last match by the best one for `key` that can be afforded. */
void pollyufc_match_update(struct pollyufc_match *match, struct pollyufc_region_info *region,
                           const struct pollyufc_region_key *key, enum pollyufc_purpose purpose,
                           int64_t now_ns);

struct pollyufc_match pollyufc_match_copy(const struct pollyufc_match *match);
void pollyufc_match_release(struct pollyufc_match *match);

#endif
