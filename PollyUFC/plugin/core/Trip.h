// One trip of a loop in machine code: what the back end hands to the machine code analyser.
#ifndef POLLYUFC_PLUGIN_CORE_TRIP_H
#define POLLYUFC_PLUGIN_CORE_TRIP_H

#include "llvm/ADT/StringRef.h"
#include "llvm/MC/MCInst.h"

#include <optional>
#include <string>
#include <vector>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace pollyufc::core {

/// An earlier step, in this trip or in one `Distance` trips before.
struct Producer {
  unsigned Step;
  unsigned Distance;
};

struct Step {
  llvm::MCInst Inst; ///< For a call: its result, if it has one, then its arguments.
  float Runs;        ///< In one trip; below 1 behind a branch.
  unsigned Slots;    ///< Of the core's width, on Intel's CPUs.
  bool IsMove;       ///< Between registers, which renaming does for free.
  bool IsGather;
  std::optional<std::string> Call; ///< The function of libm that is most like the callee.
  bool HasResult;                  ///< Of a call.
  std::optional<Producer> Store;   ///< The one that wrote what this step loads.
  float SplitShare = 0;            ///< Of its accesses, those that cross from one line to the next.
};

struct Trip {
  std::vector<Step> Steps;
  bool IsLoop = false; ///< If not, one trip takes nothing from the one before.
};

/// Compiles each function that the module defines, and returns its loop, or all of it if it has
/// none. Volatile loads and stores are left out. Returns fewer trips if the back end cannot run.
std::vector<Trip> compileTrips(llvm::Module &M, llvm::TargetMachine &TM);

} // namespace pollyufc::core

#endif
