// The tuner, as C++ sees it.
#ifndef POLLYUFC_PLUGIN_POLLY_TUNING_H
#define POLLYUFC_PLUGIN_POLLY_TUNING_H

#include "isl/isl-noexceptions.h"

extern "C" {
#include "tuning/expand.h"
#include "tuning/rows.h"
#include "tuning/sizes.h"
#include "tuning/step.h"
#include "tuning/tuning.h"
}

#endif
