#include "plugin/LinkStep.h"

#include "plugin/core/CoreCost.h"
#include "plugin/emit/Calls.h"
#include "plugin/emit/Linkage.h"
#include "plugin/emit/Site.h"
#include "plugin/loops/LoopRegions.h"
#include "plugin/loops/VisibleCallees.h"
#include "plugin/output/Figures.h"
#include "plugin/region/Deferral.h"
#include "plugin/support/AnalysisManagers.h"
#include "plugin/support/Annotations.h"
#include "plugin/support/Callees.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Pass.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

#include <mutex>

using namespace llvm;
using namespace pollyufc;

/// Of the functions that are followed from one loop.
static constexpr unsigned MaxCallees = 32;

/// A callee in this file may itself call another. If it does so only to fail, it is modelled here.
static bool callsOtherFile(const BasicBlock &Block, const TargetLibraryInfo &TLI,
                           SmallPtrSetImpl<const Function *> &Seen) {
  return any_of(Block, [&](const Instruction &I) {
    const Function *Callee = isOpaqueCall(I, TLI) ? cast<CallBase>(I).getCalledFunction() : nullptr;
    if (!Callee || !Seen.insert(Callee).second)
      return false;
    if (LibFunc Known; Callee->isDeclarationForLinker())
      return !Callee->isIntrinsic() && !TLI.getLibFunc(*Callee, Known) && !isOpenMPCall(I) &&
             !Callee->getName().starts_with("pollyufc_");
    if (Seen.size() > MaxCallees)
      return false;
    SmallPtrSet<const BasicBlock *, 16> Returning = findReturningBlocks(*Callee);
    return any_of(*Callee, [&](const BasicBlock &Inner) {
      return Returning.contains(&Inner) && callsOtherFile(Inner, TLI, Seen);
    });
  });
}

void pollyufc::deferCalls(Function &F, FunctionAnalysisManager &FAM, const Settings &Options) {
  const TargetLibraryInfo &TLI = FAM.getResult<TargetLibraryAnalysis>(F);
  for (const Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    SmallPtrSet<const Function *, MaxCallees> Seen;
    if (any_of(L->blocks(),
               [&](const BasicBlock *Block) { return callsOtherFile(*Block, TLI, Seen); }))
      deferToLink(*L, Options);
  }
}

/// Returns whether any calls were emitted.
static bool instrumentWith(const MDNode &Note, Module &M, FunctionAnalysisManager &FAM) {
  std::optional<Settings> Options = expectedToOptional(Settings::read());
  if (!Options || !readDeferral(Note, *Options))
    return false;
  Session State(std::move(*Options));
  std::vector<Function *> Functions;
  for (Function &F : M)
    if (!F.isDeclarationForLinker() && !F.hasOptNone() && !isLeftAlone(F) && mayCallRuntime(F))
      Functions.push_back(&F);
  instrumentLoops(Functions, FAM, State, &Note);
  CoreTables Tables = measureCoreTables(M, /*VectorizesLater=*/false);
  SiteConstants Shared;
  bool HasCalls = false;
  for (RegionRecord &Region : State.Regions) {
    Region.CoreTable = std::move(Tables[Region.Id]);
    if (Region.Site)
      completeSite(Region, State.Options, Shared);
    HasCalls |= Region.HasCalls;
  }
  // The compile step has already spoken of the nests that stay out.
  State.Skipped.clear();
  if (wantsRemarks(M))
    emitRemarks(M, State, computeFigures(State));
  return HasCalls;
}

void pollyufc::instrumentDeferred(Module &M, FunctionAnalysisManager &FAM) {
  SmallSetVector<const MDNode *, 2> Notes;
  for (const Function &F : M)
    for (const BasicBlock &Block : F)
      if (const MDNode *Note = findDeferral(*Block.getTerminator()))
        Notes.insert(Note);
  if (Notes.empty())
    return;
  // ThinLTO has a thread for each module, and the rest of the plugin is written for one.
  static std::mutex Turn;
  std::scoped_lock Lock(Turn);
  bool HasCalls = false;
  for (const MDNode *Note : Notes)
    HasCalls |= instrumentWith(*Note, M, FAM);
  if (!HasCalls)
    return;
  widenAttributes(M);
  weakenRuntimeCalls(M);
}

namespace {

class BeforeCodeGeneration : public ModulePass {
public:
  explicit BeforeCodeGeneration(TargetMachine &TM) : ModulePass(ID), TM(TM) {}

  StringRef getPassName() const override { return "PolyUFC: deferred nests"; }

  bool runOnModule(Module &M) override {
    AnalysisManagers Analyses(TM);
    instrumentDeferred(M, Analyses.Functions);
    return true;
  }

private:
  static char ID;
  TargetMachine &TM;
};

char BeforeCodeGeneration::ID;

} // namespace

/// GNU's linkers do LTO through LLVMgold, which loads no pass plugins. They load this library as a
/// second plugin of their own, which claims no file and joins the code generator's passes.
// NOLINTNEXTLINE(readability-identifier-naming): the linkers' name for it.
extern "C" __attribute__((visibility("default"))) int onload(void *) {
  static RegisterTargetPassConfigCallback Registered(
      [](TargetMachine &TM, legacy::PassManagerBase &Passes, TargetPassConfig *) {
        Passes.add(new BeforeCodeGeneration(TM));
      });
  return 0;
}
