// In-core time from the code that will run. Statements are tagged while they can still be told
// apart; once LLVM has vectorised and unrolled them, the tags lead to their final loops.
//
// Tags are metadata that no optimisation heeds, so tagging invalidates no analysis. Regions are
// numbered by the caller, uniquely within the module; statements as in the region's nest.
#ifndef POLLYUFC_PLUGIN_CORE_CORECOST_H
#define POLLYUFC_PLUGIN_CORE_CORECOST_H

#include <cstdint>
#include <map>
#include <vector>

namespace llvm {
class BasicBlock;
class LoopInfo;
class Module;
class ScalarEvolution;
} // namespace llvm

namespace pollyufc {

/// Tags a statement that Polly did not generate, which is one block of a loop or of a function that
/// the loop calls. `Call` is 0 for the former, and else tells the region's calls apart.
void tagStatement(llvm::BasicBlock *Block, unsigned Region, unsigned Statement, unsigned Call,
                  llvm::LoopInfo &LI, llvm::ScalarEvolution &SE);

/// Encoded tables for model/core/table.h, by region. A region without figures has no entry.
using CoreTables = std::map<unsigned, std::vector<uint8_t>>;

/// Measures the tagged statements for every family of CPUs, and removes the tags. It changes
/// nothing else and emits no diagnostics. Set `VectorizesLater` where the vectoriser has yet to
/// run, as in the compile step of ThinLTO: a private copy is then vectorised first.
CoreTables measureCoreTables(llvm::Module &M, bool VectorizesLater);

} // namespace pollyufc

#endif
