// The analysis, as C++ sees it.
#ifndef POLLYUFC_PLUGIN_SUPPORT_ANALYSIS_H
#define POLLYUFC_PLUGIN_SUPPORT_ANALYSIS_H

#include "plugin/support/Model.h"

// These hold C++ of their own, so they must come before the block below.
#include <isl/aff.h>
#include <isl/id.h>
#include <isl/map.h>
#include <isl/schedule.h>
#include <isl/set.h>

extern "C" {
#include "analysis/analysis.h"
}

#endif
