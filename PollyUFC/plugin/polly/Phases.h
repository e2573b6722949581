// Polly's phases, with our own work between them. All of this runs within the limit.
#ifndef POLLYUFC_PLUGIN_POLLY_PHASES_H
#define POLLYUFC_PLUGIN_POLLY_PHASES_H

#include "plugin/polly/Notes.h"
#include "plugin/polly/Profitability.h"

namespace pollyufc {

class Limit;

struct PollysWork {
  std::vector<PromisingNest> Nests;
  llvm::FunctionPassManager *Canonicalize;
  bool MovesErrnoCalls = true;
};

/// Why the child gives up.
enum Failure { LostErrno = 1, InvalidCode };

/// Adds a region to \p State for each SCoP that gets new code, and returns the loops of the others.
/// The steps of \p Within are numbers of loops.
std::vector<KeptLoop> runPhases(llvm::Function &F, const PollysWork &Work,
                                llvm::FunctionAnalysisManager &FAM, Session &State, Limit &Within);

} // namespace pollyufc

#endif
