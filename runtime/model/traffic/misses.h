/* The misses and write-backs of a nest. */
#ifndef POLLYUFC_MODEL_TRAFFIC_MISSES_H
#define POLLYUFC_MODEL_TRAFFIC_MISSES_H

#include "model/traffic/sized_nest.h"

/* Adds to each statement's levels. Fails without memory. */
bool pollyufc_misses_estimate(struct sized_nest *nest, struct pollyufc_work *statements);

#endif
