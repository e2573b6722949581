// What becomes of the calls to the runtime where the link may lack it, or is known to.
#ifndef POLLYUFC_PLUGIN_EMIT_LINKAGE_H
#define POLLYUFC_PLUGIN_EMIT_LINKAGE_H

namespace llvm {
class Function;
class Module;
class StringRef;
} // namespace llvm

namespace pollyufc {

struct Session;

/// Declares a function of the runtime that takes nothing and returns nothing.
llvm::Function *declareNotice(llvm::Module &M, llvm::StringRef Name);

/// Makes the declaration \p Callee weak. Where the link lacks it, each call is skipped and gives 0.
void weakenCallee(llvm::Function &Callee);

/// Lets the object link and run without the runtime, and use one that the link offers.
void weakenRuntimeCalls(llvm::Module &M);

/// Takes out the calls and their sites. The regions keep their schedules and their figures.
void removeRuntimeCalls(llvm::Module &M, Session &State);

} // namespace pollyufc

#endif
