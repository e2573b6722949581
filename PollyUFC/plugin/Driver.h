// The plugin's stages in their order, and the session that they share.
#ifndef POLLYUFC_PLUGIN_DRIVER_H
#define POLLYUFC_PLUGIN_DRIVER_H

#include "plugin/region/Session.h"

#include "llvm/IR/PassManager.h"
#include "llvm/Pass.h"

namespace pollyufc {

class Driver {
public:
  /// \p Canonicalize brings fresh loops into Polly's form, and \p CleanUp simplifies what Polly
  /// generates after LLVM's own simplification has passed.
  Driver(llvm::FunctionPassManager Canonicalize, llvm::FunctionPassManager CleanUp)
      : Canonicalize(std::move(Canonicalize)), CleanUp(std::move(CleanUp)) {}

  /// Before inlining, hoisting and loop idioms take SCoPs apart. Annotations are read in any case.
  void runEarly(llvm::Module &M, llvm::FunctionAnalysisManager &FAM, bool Reschedules);

  /// After inlining and before the vectoriser: the SCoPs that inlining has made, and then every
  /// other loop nest. Where LTO follows, a nest that calls another file is left for the link step.
  void runMiddle(llvm::Module &M, llvm::FunctionAnalysisManager &FAM, bool LinksLater);

  /// After the vectoriser: in-core time, the sites' data, marks, remarks and the report.
  void runLate(llvm::Module &M, llvm::FunctionAnalysisManager &FAM, llvm::ThinOrFullLTOPhase Phase);

  /// All stages at once, on \p OnlyFunction or else on the whole module. Figures go to \p Stream.
  void runAlone(llvm::Module &M, llvm::Function *OnlyFunction, llvm::FunctionAnalysisManager &FAM,
                llvm::raw_ostream *Stream);

  /// At -O0.
  void explainInaction(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);

private:
  bool start(llvm::Module &M);
  std::vector<llvm::Function *> select(llvm::Module &M) const;
  void instrumentVectorized(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
                            bool VectorizesLater);
  void markUnmodelled(llvm::Module &M, llvm::FunctionAnalysisManager &FAM, bool LinksLater);
  void settleCalls(llvm::Module &M);
  void skipLoops(llvm::Function &F, llvm::FunctionAnalysisManager &FAM, Reason Why);
  bool wantsReport(const llvm::Module &M) const;
  void report(llvm::Module &M);

  llvm::FunctionPassManager Canonicalize, CleanUp;
  std::unique_ptr<Session> State;
  /// Calls around a nest can change how it is vectorised, and in these functions so their results.
  std::vector<llvm::WeakVH> AfterVectorizer;
  const llvm::Module *Current = nullptr;
  llvm::Function *Only = nullptr;
  llvm::raw_ostream *Printed = nullptr;
  size_t CompletedCount = 0;
};

} // namespace pollyufc

#endif
