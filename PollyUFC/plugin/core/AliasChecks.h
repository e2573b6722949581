// Tells which vector loops never run, because the check before them finds that accesses overlap.
#ifndef POLLYUFC_PLUGIN_CORE_ALIASCHECKS_H
#define POLLYUFC_PLUGIN_CORE_ALIASCHECKS_H

#include "plugin/support/LoopAnalyses.h"

namespace pollyufc::core {

/// Whether a comparison of addresses within one array mostly steers around the block. Different
/// arrays are taken not to overlap.
bool failsAliasCheck(const llvm::BasicBlock &BB, LoopAnalyses &Loops);

} // namespace pollyufc::core

#endif
