/* A range for each size, within which a region is known to be short. Testing it takes a
 * subtraction and a comparison for each size, so it serves sizes that are new on every entry. */
#ifndef POLLYUFC_CLIENT_BOX_H
#define POLLYUFC_CLIENT_BOX_H

#include "client/record.h"

/* An execution with fewer operations than this does not repay an evaluation by itself. */
enum { POLLYUFC_SHORT_OPERATIONS = 1 << 20 };

struct pollyufc_range {
  int64_t low;
  uint64_t width;
};

struct pollyufc_box {
  struct pollyufc_range *ranges;
  bool is_set;
  int debt; /* Bounds that were computed to widen it, less the entries that missed it. */
};

/* The box must be set. */
static inline bool pollyufc_box_holds(const struct pollyufc_box *box, const int64_t *sizes,
                                      unsigned count) {
  for (unsigned i = 0; i < count; i++)
    if ((uint64_t)sizes[i] - (uint64_t)box->ranges[i].low > box->ranges[i].width)
      return false;
  return true;
}

/* Makes the box hold these sizes alone. */
void pollyufc_box_set(struct pollyufc_box *box, const int64_t *sizes, unsigned count);

/* Tries to take in the sizes of a short execution. Returns whether the box now holds them. */
bool pollyufc_box_admit(struct pollyufc_box *box, const struct pollyufc_record *record,
                        const int64_t *sizes);

#endif
