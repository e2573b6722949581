// Gathers the facts of one loop nest, or says why scalar evolution knows too little of it.
#ifndef POLLYUFC_PLUGIN_LOOPS_EXAMINE_H
#define POLLYUFC_PLUGIN_LOOPS_EXAMINE_H

#include "plugin/loops/LoopFacts.h"
#include "plugin/support/Refusal.h"

#include <variant>

namespace pollyufc {

std::variant<LoopFacts, Refusal> examineLoop(llvm::Loop &L, LoopContext &Ctx);
std::variant<LoopFacts, Refusal> examineTransfer(llvm::MemIntrinsic &Transfer, LoopContext &Ctx);

} // namespace pollyufc

#endif
