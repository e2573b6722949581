#include "plugin/core/BackEnd.h"

#include "plugin/support/AnalysisManagers.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/PassInfo.h"
#include "llvm/Target/TargetLoweringObjectFile.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace pollyufc::core {
namespace {

class VisitorPass : public MachineFunctionPass {
public:
  explicit VisitorPass(MachineCodeVisitor Visit) : MachineFunctionPass(ID), Visit(Visit) {}

  StringRef getPassName() const override { return "PolyUFC: read machine code"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<MachineLoopInfoWrapperPass>();
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    Visit(MF, getAnalysis<MachineLoopInfoWrapperPass>().getLI());
    return false;
  }

private:
  static char ID;
  MachineCodeVisitor Visit;
};

char VisitorPass::ID;

void reduceStrength(Module &M, TargetMachine &TM, unsigned MaxAccesses) {
  AnalysisManagers Analyses(TM);
  FunctionPassManager Passes;
  cantFail(Analyses.Builder.parsePassPipeline(Passes, "loop(canon-freeze,loop-reduce)"));
  auto IsAccess = [](const Instruction &I) {
    return isa<LoadInst, StoreInst>(I) && !I.isVolatile();
  };
  for (Function &F : M)
    if (!F.isDeclaration() && unsigned(count_if(instructions(F), IsAccess)) <= MaxAccesses) {
      Passes.run(F, Analyses.Functions);
      Analyses.Functions.clear(F, F.getName());
    }
}

/// Takes the back end's passes until registers are allocated and its pseudo-instructions are gone.
/// The later ones only order, pad and shorten the instructions.
class TruncatedPipeline : public legacy::PassManagerBase {
public:
  void add(Pass *P) override {
    std::unique_ptr<Pass> Owned(P);
    const PassInfo *Info = Pass::lookupPassInfo(P->getPassID());
    if (IsComplete ||
        (Info && is_contained({"canon-freeze", "loop-reduce"}, Info->getPassArgument())))
      return;
    IsComplete = P->getPassID() == &ExpandPostRAPseudosID;
    Passes.add(Owned.release());
  }

  legacy::PassManager Passes;

private:
  bool IsComplete = false;
};

} // namespace

void runBackEnd(Module &M, TargetMachine &TM, unsigned MaxReducedAccesses,
                MachineCodeVisitor Visit) {
  if (TargetPassConfig::hasLimitedCodeGenPipeline())
    return;
  reduceStrength(M, TM, MaxReducedAccesses);
  TruncatedPipeline Pipeline;
  legacy::PassManager &Passes = Pipeline.Passes;
  Passes.add(new TargetLibraryInfoWrapperPass(M.getTargetTriple()));
  TargetPassConfig *Config = TM.createPassConfig(Pipeline);
  Config->setDisableVerify(true);
  Passes.add(Config);
  auto *Info = new MachineModuleInfoWrapperPass(&TM);
  Passes.add(Info);
  if (Config->addISelPasses())
    return;
  Config->addMachinePasses();
  Config->setInitialized();
  Passes.add(new VisitorPass(Visit));
  Passes.add(createFreeMachineFunctionPass());
  TM.getObjFileLowering()->Initialize(Info->getMMI().getContext(), TM);
  Passes.run(M);
}

} // namespace pollyufc::core
