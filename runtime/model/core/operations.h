#ifndef POLLYUFC_MODEL_CORE_OPERATIONS_H
#define POLLYUFC_MODEL_CORE_OPERATIONS_H

/* Instructions that compute with data, by what they cost. Arithmetic on addresses is left out. */
struct pollyufc_operations {
  unsigned simple; /* On integers, and comparisons, conversions and the like on reals. */
  unsigned floating;
  unsigned fused;   /* Multiply-adds. */
  unsigned divides; /* And square roots. */
  unsigned calls;
};

static inline unsigned pollyufc_operations_total(const struct pollyufc_operations *counts) {
  return counts->simple + counts->floating + counts->fused + counts->divides + counts->calls;
}

#endif
