// Carries a function's new body from Polly's child process to the compiler, as bitcode.
#ifndef POLLYUFC_PLUGIN_POLLY_TRANSPLANT_H
#define POLLYUFC_PLUGIN_POLLY_TRANSPLANT_H

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringRef.h"

#include <vector>

namespace llvm {
class Function;
class GlobalObject;
class GlobalVariable;
class MDNode;
class Module;
class NamedMDNode;
class raw_ostream;
} // namespace llvm

namespace pollyufc {

/// Whether Polly made \p F, for the threads of a parallel loop.
bool isOutlinedByPolly(const llvm::Function &F);

/// Finds what is added to a module from now on.
class Additions {
public:
  explicit Additions(llvm::Module &M);

  std::vector<llvm::GlobalObject *> all() const;
  /// The functions into which Polly has moved parallel loops.
  std::vector<llvm::Function *> outlined() const;

private:
  llvm::Module &M;
  llvm::Function *LastFunction;
  llvm::GlobalVariable *LastVariable;
};

/// The child's side. It must be made before anything changes.
class Donor {
public:
  explicit Donor(llvm::Function &F);

  const Additions &additions() const { return Added; }

  /// Writes \p Notes and, \p WithCode, the function and all that was added to its module. Returns
  /// false if that is no valid IR. The module is of no use afterwards.
  bool write(llvm::MDNode &Notes, bool WithCode, llvm::raw_ostream &Out);

private:
  void noteMetadata();

  llvm::Function &F;
  Additions Added;
  /// The nodes that the compiler has too, and that reading bitcode would make a second time.
  llvm::SetVector<llvm::MDNode *> Known;
  /// The module's named metadata, which may grow.
  llvm::DenseMap<const llvm::NamedMDNode *, unsigned> ListLengths;
};

/// Gives \p F the code in \p Bitcode, if there is any, and returns the notes. Returns null, with
/// nothing changed, if it cannot be read.
llvm::MDNode *receiveTransplant(llvm::Function &F, llvm::StringRef Bitcode);

} // namespace pollyufc

#endif
