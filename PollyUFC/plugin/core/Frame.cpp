#include "plugin/core/Frame.h"

#include "plugin/core/BackEnd.h"
#include "plugin/core/Sandbox.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace pollyufc::core {
namespace {

using BlockSet = SmallPtrSet<const BasicBlock *, 16>;

/// The blocks at whose end \p Defined is still needed. A phi reads at the end of the block before.
BlockSet findLiveOutBlocks(const Instruction &Defined) {
  BlockSet LiveOut;
  SmallVector<const BasicBlock *> LiveIn;
  auto Add = [&](const BasicBlock *Block) {
    if (LiveOut.insert(Block).second)
      LiveIn.push_back(Block);
  };
  for (const Use &U : Defined.uses()) {
    if (const auto *Phi = dyn_cast<PHINode>(U.getUser()))
      Add(Phi->getIncomingBlock(U));
    else
      LiveIn.push_back(cast<Instruction>(U.getUser())->getParent());
  }
  while (!LiveIn.empty())
    if (const BasicBlock *Block = LiveIn.pop_back_val(); Block != Defined.getParent())
      for_each(predecessors(Block), Add);
  return LiveOut;
}

} // namespace

uint64_t countLiveBytes(const Function &F, unsigned LeastBytes) {
  auto BytesOf = [&](const Instruction &I) -> uint64_t {
    if (!I.getType()->isSized() || isa<AllocaInst>(I))
      return 0;
    return std::max<uint64_t>(F.getDataLayout().getTypeAllocSize(I.getType()).getKnownMinValue(),
                              LeastBytes);
  };
  DenseMap<const BasicBlock *, SmallVector<const Instruction *>> LiveOut;
  for (const Instruction &I : instructions(F))
    for (const BasicBlock *Block : findLiveOutBlocks(I))
      LiveOut[Block].push_back(&I);
  uint64_t Most = 0;
  for (const BasicBlock &Block : F) {
    SmallPtrSet<const Instruction *, 32> Live;
    uint64_t Bytes = 0;
    auto Add = [&](const Value *V) {
      if (const auto *I = dyn_cast<Instruction>(V); I && Live.insert(I).second)
        Most = std::max(Most, Bytes += BytesOf(*I));
    };
    for_each(LiveOut[&Block], Add);
    for (const Instruction &I : reverse(make_range(Block.getFirstNonPHIIt(), Block.end()))) {
      Bytes -= Live.erase(&I) ? BytesOf(I) : 0;
      for_each(I.operand_values(), Add);
    }
  }
  return Most;
}

StringMap<uint64_t> measureFrames(Module &M) {
  StringMap<uint64_t> Frames;
  if (std::unique_ptr<TargetMachine> TM = createTargetMachine(M))
    runBackEnd(M, *TM, /*MaxReducedAccesses=*/~0U,
               [&](MachineFunction &MF, const MachineLoopInfo &) {
                 Frames[MF.getName()] = MF.getFrameInfo().getStackSize();
               });
  return Frames;
}

} // namespace pollyufc::core
