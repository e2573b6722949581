// The metadata that ties optimised code to the statements it came from.
//
// The vectorisers drop metadata that they do not know, but keep access groups, which mean nothing
// unless a loop names them. So each load and store joins a group of its own, and one for its whole
// statement, which lasts even when accesses are merged. Counting the bytes of a group in a final
// loop tells how many instances one trip runs, whatever was unrolled or vectorised on the way.
#ifndef POLLYUFC_PLUGIN_CORE_TAGS_H
#define POLLYUFC_PLUGIN_CORE_TAGS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace llvm {
class BasicBlock;
class Function;
class Instruction;
class Loop;
class MDNode;
class Module;
class ScalarEvolution;
} // namespace llvm

namespace pollyufc::core {

/// What some code does. A vector instruction counts once for each lane, except in Instructions.
struct OperationCounts {
  unsigned Instructions = 0;
  unsigned Arithmetic = 0;
  unsigned Flops = 0;
  unsigned Sums = 0; ///< Those of the flops that add or subtract.
  unsigned LoadedBytes = 0;
  unsigned StoredBytes = 0;

  void add(const llvm::Instruction &I);
  void add(const llvm::BasicBlock &BB);
};

/// A statement in one loop, as it was when tagged. Polly makes several copies of a statement, as
/// for full and partial tiles.
struct Copy {
  unsigned Region = 0;
  unsigned Statement = 0;
  unsigned Repeats = 0; ///< Instances in one iteration: more than 1 if Polly unrolled.
  unsigned Call = 0;    ///< For a callee's statement, which of the region's calls leads to it.
  unsigned Depth = 0;
  unsigned ExactIterations = 0; ///< Of the loop; 0 if not constant.
  unsigned MaxIterations = 0;   ///< 0 if not bounded.
  OperationCounts Instance = {};
};

/// What an access group stands for.
struct Tag {
  unsigned Copy;
  unsigned AccessBytes; ///< Of the one access that it marks; 0 if it marks all of the copy's.
  bool WalksColumn;     ///< Whether its stride is a run-time length of rows.
};

/// Tags a copy, whose fields from Depth on are filled in here. Each of `Instances` lists the blocks
/// of one instance in the body of `L`, which is null outside a callee's loops.
void tagCopy(Copy C, llvm::ArrayRef<llvm::ArrayRef<llvm::BasicBlock *>> Instances, llvm::Loop *L,
             llvm::ScalarEvolution &SE);

/// The tags of a module.
class TagIndex {
public:
  explicit TagIndex(const llvm::Module &M);

  llvm::ArrayRef<Copy> copies() const { return Copies; }
  const Tag &tag(const llvm::MDNode *Group) const { return Tags.find(Group)->second; }

  /// Those of an instruction's access groups that are tags.
  llvm::SmallVector<const llvm::MDNode *, 2> groupsOf(const llvm::Instruction &I) const;

  /// The copies that tagged the loop itself, having no access that was sure to stay in it.
  llvm::SmallVector<unsigned, 2> copiesOf(const llvm::Loop &L) const;

  bool isTagged(const llvm::Function &F) const;
  void removeFrom(llvm::Module &M) const;

private:
  std::vector<Copy> Copies;
  llvm::DenseMap<const llvm::MDNode *, Tag> Tags;
};

} // namespace pollyufc::core

#endif
