// How often the blocks of a loop run.
#ifndef POLLYUFC_PLUGIN_CORE_FREQUENCY_H
#define POLLYUFC_PLUGIN_CORE_FREQUENCY_H

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace pollyufc::core {

/// The blocks of a loop, in IR or machine code, in an order of execution, each with its runs in one
/// trip. Nothing is known of the data, so a branch goes each way equally often.
template <typename LoopT> auto runsInOneTrip(const LoopT &L) {
  using Block = decltype(L.getHeader());
  llvm::SmallVector<Block> Exits;
  L.getExitBlocks(Exits);
  llvm::SmallPtrSet<Block, 8> Visited(llvm::from_range, Exits);
  llvm::SmallVector<Block> PostOrder;
  for (Block BB : llvm::post_order_ext(L.getHeader(), Visited))
    PostOrder.push_back(BB); // NOLINT(performance-*): the range can be walked only once.

  llvm::MapVector<Block, double> Runs;
  for (Block BB : llvm::reverse(PostOrder))
    Runs[BB] = BB == L.getHeader();
  for (const auto &[BB, Count] : Runs) {
    llvm::SmallVector<Block, 2> Next;
    for (Block Successor : llvm::children<Block>(BB))
      if (L.contains(Successor))
        Next.push_back(Successor);
    for (Block Successor : Next)
      if (Successor != L.getHeader())
        Runs[Successor] += Count / Next.size();
  }
  return Runs;
}

} // namespace pollyufc::core

#endif
