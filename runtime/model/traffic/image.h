/* What a reference touches in some of its part's instances, as boxes for a footprint. */
#ifndef POLLYUFC_MODEL_TRAFFIC_IMAGE_H
#define POLLYUFC_MODEL_TRAFFIC_IMAGE_H

#include "model/traffic/footprint.h"

struct image {
  const struct reference *reference;
  const struct pollyufc_range *slots;
  bool with_siblings; /* Those that follow the reference belong to the image too. */
  double least_lines; /* A image with fewer is negligible, and left out unless it is one box. */
};

/* Returns false if the image is negligible. */
bool pollyufc_image_add(struct image image, struct footprint *footprint);

#endif
