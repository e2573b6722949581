// Gathers the facts of one loop nest, or says why scalar evolution knows too little of it.
#ifndef POLLYUFC_PLUGIN_LOOPS_EXAMINE_H
#define POLLYUFC_PLUGIN_LOOPS_EXAMINE_H

#include "plugin/loops/LoopFacts.h"
#include "plugin/support/Refusal.h"

#include <variant>

namespace pollyufc {

/// The compiler makes such a loop of one atomic update, as at the end of an OpenMP reduction.
bool isRetryLoop(const llvm::Loop &L);

std::variant<LoopFacts, Refusal> examineLoop(llvm::Loop &L, LoopContext &Ctx);
std::variant<LoopFacts, Refusal> examineTransfer(llvm::MemIntrinsic &Transfer, LoopContext &Ctx);

} // namespace pollyufc

#endif
