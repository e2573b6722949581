// Puts the calls around plain loop nests, behind a test that lets short runs pass without them.
#ifndef POLLYUFC_PLUGIN_LOOPS_INSTRUMENTATION_H
#define POLLYUFC_PLUGIN_LOOPS_INSTRUMENTATION_H

#include "plugin/loops/LoopNest.h"

namespace pollyufc {

struct RegionRecord;

/// Where the calls around one nest go. All nests' are found before any changes the function.
struct InstrumentationPoints {
  /// The call is made if \p Operations, which can be computed on entry, are at least \p Least.
  struct Start {
    llvm::Instruction *At;
    const llvm::SCEV *Operations;
    int64_t Least;
  };

  RegionRecord *Record;
  const Nest *Described;
  unsigned FirstPhase;
  bool IsForTeam;
  Start Enter;
  const LoopFacts *Facts;
  llvm::ArrayRef<Measure> Measures;
  /// What stands for the bound on sampled lengths in the operations.
  const llvm::SCEV *Longest;
  llvm::SmallVector<Start, 0> Switches = {};
  llvm::SmallVector<llvm::Instruction *, 2> Ends = {};
  /// The ends are where a team joins, which may be in the function that forked it.
  bool EndsAtJoins = false;
};

/// Nothing if the nest is always too short to call the runtime.
std::optional<InstrumentationPoints>
findInstrumentationPoints(RegionRecord &Record, const Nest &Described, const LoopFacts &Facts,
                          const PhaseStarts &Starts, llvm::ArrayRef<Measure> Measures,
                          LoopContext &Ctx);

/// Keeps only the dominator tree and the loops of \p Ctx up to date.
void emitCalls(llvm::ArrayRef<InstrumentationPoints> Nests, LoopContext &Ctx);

} // namespace pollyufc

#endif
