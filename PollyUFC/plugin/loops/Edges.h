// Subscripts that are affine but for an array's edges, where they wrap around or are clamped.
#ifndef POLLYUFC_PLUGIN_LOOPS_EDGES_H
#define POLLYUFC_PLUGIN_LOOPS_EDGES_H

#include "plugin/loops/LoopFacts.h"

namespace pollyufc {

/// \p Offset as it is away from the edges. That goes on to new elements where the program comes
/// back to old ones, so it errs towards more traffic. Any other part is left as it is.
Polynomial ignoreEdges(Polynomial Offset, const llvm::BasicBlock *Where, const LoopFacts &Facts,
                       LoopContext &Ctx);

} // namespace pollyufc

#endif
