// The cycles of a trip on one family of CPUs.
#ifndef POLLYUFC_PLUGIN_CORE_TIMING_H
#define POLLYUFC_PLUGIN_CORE_TIMING_H

#include "plugin/core/Trip.h"

namespace pollyufc::core {

struct TripTime {
  double Cycles;      ///< If trips did not wait for each other.
  double ChainCycles; ///< As they do.
};

struct FamilyTimes {
  unsigned IssueWidth = 0; ///< 0 if LLVM has no model of the family.
  unsigned Window = 0;
  std::vector<std::optional<TripTime>> Trips; ///< Nothing where the model lacks an instruction.
};

FamilyTimes timeTrips(llvm::ArrayRef<Trip> Trips, const llvm::TargetMachine &TM, const char *Cpu);

} // namespace pollyufc::core

#endif
