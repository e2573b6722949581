#ifndef POLLYUFC_MODEL_TRAFFIC_ARRAY_SHAPE_H
#define POLLYUFC_MODEL_TRAFFIC_ARRAY_SHAPE_H

#include "model/traffic/sized_nest.h"

/* Chooses each array's shape, and gives the references their coordinates. Fails without memory. */
bool pollyufc_array_shapes_find(struct sized_nest *nest);

#endif
