#include "plugin/schedule/Schedule.h"

#include "polly/PruneUnprofitable.h"
#include "polly/ScheduleOptimizer.h"
#include "polly/ScopInfo.h"

using namespace pollyufc;

ScheduleChoice pollyufc::chooseSchedule(polly::Scop &S, polly::DependenceAnalysis::Result &Deps,
                                        llvm::TargetTransformInfo &TTI, const Settings &) {
  ScheduleChoice Choice;
  polly::runPruneUnprofitable(S);
  if (!S.hasFeasibleRuntimeContext())
    return Choice;
  polly::runIslScheduleOptimizer(S, &TTI, Deps);
  Choice.Generate = true;
  Choice.Name = "polly";
  return Choice;
}
