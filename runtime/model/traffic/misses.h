/* The misses and write-backs of a scene. */
#ifndef POLLYUFC_MODEL_TRAFFIC_MISSES_H
#define POLLYUFC_MODEL_TRAFFIC_MISSES_H

#include "model/traffic/scene.h"

/* Adds to each statement's levels. Fails without memory. */
bool pollyufc_misses_estimate(struct scene *scene, struct pollyufc_work *statements);

#endif
