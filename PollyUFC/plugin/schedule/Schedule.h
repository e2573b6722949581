// The choice of a SCoP's schedule, between Polly's simplifications and its code generator.
#ifndef POLLYUFC_PLUGIN_SCHEDULE_SCHEDULE_H
#define POLLYUFC_PLUGIN_SCHEDULE_SCHEDULE_H

#include "plugin/ScheduleChoice.h"
#include "plugin/Settings.h"

#include "polly/DependenceInfo.h"

namespace llvm {
class TargetTransformInfo;
}

namespace pollyufc {

/// Sets the schedule tree of \p S, and says whether code should be generated from it.
ScheduleChoice chooseSchedule(polly::Scop &S, polly::DependenceAnalysis::Result &Deps,
                              llvm::TargetTransformInfo &TTI, const Settings &Options);

} // namespace pollyufc

#endif
