// Carries the statements of a SCoP through Polly's code generator, to be tagged for core/.
#ifndef POLLYUFC_PLUGIN_POLLY_STATEMENTMARKERS_H
#define POLLYUFC_PLUGIN_POLLY_STATEMENTMARKERS_H

namespace llvm {
class Module;
} // namespace llvm

namespace polly {
class ScopStmt;
} // namespace polly

namespace pollyufc {

/// Makes Polly's code generator leave a marker in each copy of the statement. Call it just before
/// runCodeGeneration, and tagMarkedStatements just after, even if no code was generated.
void markStatement(polly::ScopStmt &Stmt, unsigned Region, unsigned Statement);

/// Turns the markers into tags, in outlined functions too, and removes them.
void tagMarkedStatements(llvm::Module &M);

} // namespace pollyufc

#endif
