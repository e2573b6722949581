// A nest whose outermost loop an OpenMP team divides. Each thread runs the new code on its chunk.
#ifndef POLLYUFC_PLUGIN_POLLY_TEAM_H
#define POLLYUFC_PLUGIN_POLLY_TEAM_H

#include "plugin/loops/OpenMP.h"

#include "isl/isl-noexceptions.h"

namespace pollyufc {

/// The construct that divides \p L, or whose chunks \p L fetches.
std::optional<Worksharing> findTeam(llvm::Loop &L, llvm::DominatorTree &DT,
                                    const WorksharingConstructs &Constructs);

/// For the model: marks as parallel the outermost loops of \p Schedule that run over the source's
/// outermost loop.
isl::schedule markSharedLoops(const isl::schedule &Schedule);

} // namespace pollyufc

#endif
