// Copies of blocks within their function.
#ifndef POLLYUFC_PLUGIN_POLLY_CLONING_H
#define POLLYUFC_PLUGIN_POLLY_CLONING_H

#include "llvm/Transforms/Utils/Cloning.h"

namespace pollyufc {

/// The copies refer to each other, and to whatever else the originals refer to.
inline llvm::SmallVector<llvm::BasicBlock *> cloneBlocks(llvm::ArrayRef<llvm::BasicBlock *> Blocks,
                                                         llvm::ValueToValueMapTy &Map) {
  llvm::SmallVector<llvm::BasicBlock *> Copies;
  for (llvm::BasicBlock *Block : Blocks) {
    Copies.push_back(llvm::CloneBasicBlock(Block, Map, ""));
    Copies.back()->insertInto(Block->getParent(), Blocks.front());
    Map[Block] = Copies.back();
  }
  llvm::remapInstructionsInBlocks(Copies, Map);
  return Copies;
}

} // namespace pollyufc

#endif
