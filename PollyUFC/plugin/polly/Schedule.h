// The choice of a SCoP's schedule, between Polly's simplifications and its code generator.
#ifndef POLLYUFC_PLUGIN_POLLY_SCHEDULE_H
#define POLLYUFC_PLUGIN_POLLY_SCHEDULE_H

#include "plugin/polly/InPlace.h"
#include "plugin/region/ScheduleChoice.h"
#include "plugin/support/Settings.h"

#include "polly/DependenceInfo.h"

namespace llvm {
class TargetTransformInfo;
}

namespace pollyufc {

struct Scheduled {
  ScheduleChoice Choice;
  /// Set for a schedule of the tuner's, which marks its parallel loops itself: the tree to model.
  isl::schedule Tuned;
  std::vector<InPlaceRead> InPlace = {};
};

/// Whether the user has named the candidate to take.
bool isScheduleForced();
bool isFusionForced();

/// Sets the schedule tree of \p S, and says whether code should be generated from it. Sweeps keep
/// their loops, within new ones over strips.
Scheduled chooseSchedule(polly::Scop &S, polly::DependenceAnalysis::Result &Deps,
                         llvm::TargetTransformInfo &TTI, const Settings &Options, bool IsSweeps);

} // namespace pollyufc

#endif
