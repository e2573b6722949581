// The loops and calls of a module that may run long, as a tree for each function.
#ifndef POLLYUFC_PLUGIN_MARKS_LONGWORK_H
#define POLLYUFC_PLUGIN_MARKS_LONGWORK_H

#include "plugin/support/RefusedLoops.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/DebugLoc.h"
#include "llvm/IR/PassManager.h"

#include <vector>

namespace llvm {
class CallBase;
class Loop;
} // namespace llvm

namespace pollyufc {

/// A loop or a call.
struct WorkItem {
  /// Null for a modelled vector loop too, as nothing is put in or around one.
  llvm::Loop *L = nullptr;
  llvm::CallBase *Call = nullptr;
  /// The code that the call runs, if the module has it. For a fork, that is the outlined body.
  llvm::Function *Callee = nullptr;
  /// The runtime call that starts the region around it. Null unless it is modelled.
  llvm::CallBase *Enter = nullptr;
  /// A bound on the instructions that it runs; UINT64_MAX where there is none.
  uint64_t Instructions = UINT64_MAX;
  bool Forks = false;
  /// A call that is far more likely short than long.
  bool IsUtility = false;
  /// These are for a loop that is not modelled.
  llvm::DebugLoc Location = {};
  Explanation Refused = {};
  std::vector<WorkItem> Inner = {};
};

struct FunctionWork {
  std::vector<WorkItem> Items;
  uint64_t Instructions = 0;
  bool IsRecursive = false;
  bool Forks = false;
};

/// Callees come before their callers.
using ModuleWork = llvm::MapVector<llvm::Function *, FunctionWork>;

bool isVectorized(const llvm::Loop &L);

/// Frees the analyses of \p F, but for the loops that \p Found holds. Those of a small function
/// take many times its memory, and a file may have thousands.
void releaseAnalyses(llvm::Function &F, const FunctionWork &Found,
                     llvm::FunctionAnalysisManager &FAM);

/// Covers the module's definitions. The loops are those of \p FAM.
ModuleWork findLongWork(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);

} // namespace pollyufc

#endif
