#include "plugin/core/CoreCost.h"

namespace pollyufc {

void markStatement(polly::ScopStmt &, unsigned, unsigned) {}
void tagMarkedStatements(llvm::Module &) {}
void tagStatement(llvm::ArrayRef<llvm::BasicBlock *>, unsigned, unsigned, llvm::LoopInfo &,
                  llvm::ScalarEvolution &) {}
CoreTables measureCoreTables(llvm::Module &, bool) { return {}; }

} // namespace pollyufc
