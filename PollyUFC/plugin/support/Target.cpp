#include "plugin/support/Target.h"

#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;

/// clang lists the features that a CPU implies, and flang only names the CPU.
bool pollyufc::hasX86Features(const Function &F, StringRef Features) {
  const Triple &Machine = F.getParent()->getTargetTriple();
  std::string Ignored;
  const Target *Found = Machine.isX86() ? TargetRegistry::lookupTarget(Machine, Ignored) : nullptr;
  if (!Found)
    return false;
  std::unique_ptr<MCSubtargetInfo> Cpu(
      Found->createMCSubtargetInfo(Machine, F.getFnAttribute("target-cpu").getValueAsString(),
                                   F.getFnAttribute("target-features").getValueAsString()));
  return Cpu->checkFeatures(Features);
}

bool pollyufc::hasFusedMultiplyAdd(const Function &F) {
  return !F.getParent()->getTargetTriple().isX86() || hasX86Features(F, "+fma") ||
         hasX86Features(F, "+fma4");
}
