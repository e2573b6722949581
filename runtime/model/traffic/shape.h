/* What a reference touches in some of its part's instances, as boxes for a footprint. */
#ifndef POLLYUFC_MODEL_TRAFFIC_SHAPE_H
#define POLLYUFC_MODEL_TRAFFIC_SHAPE_H

#include "model/traffic/footprint.h"

struct shape {
  const struct reference *reference;
  const struct pollyufc_range *slots;
  bool with_siblings; /* Those that follow the reference belong to the shape too. */
  double least_lines; /* A shape with fewer is negligible, and left out unless it is one box. */
};

/* Returns false if the shape is negligible. */
bool pollyufc_shape_add(struct shape shape, struct footprint *footprint);

#endif
