#include "plugin/support/ArgumentTags.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;
using namespace pollyufc;

/// The type above all arguments and variables, if \p Access is to an inlined routine's argument.
static MDNode *findWiderType(const Instruction &Access) {
  const MDNode *Tag = Access.getMetadata(LLVMContext::MD_tbaa);
  MDNode *Wider = nullptr;
  StringRef Name;
  for (MDNode *Node = Tag ? dyn_cast<MDNode>(Tag->getOperand(1)) : nullptr;
       Node && Node->getNumOperands() > 0 && isa<MDString>(Node->getOperand(0));) {
    Name = cast<MDString>(Node->getOperand(0))->getString();
    Node = Node->getNumOperands() > 1 ? dyn_cast<MDNode>(Node->getOperand(1)) : nullptr;
    if (Name == "dummy arg data")
      Wider = Node;
  }
  bool IsOwn = Name.consume_front("Flang function root ") &&
               Name == Access.getFunction()->getName().split('.').first;
  return IsOwn ? nullptr : Wider;
}

bool pollyufc::isOfInlinedArgument(const Instruction &Access) { return findWiderType(Access); }

WidenedTags::WidenedTags(Function &F) {
  for (Instruction &I : instructions(F))
    if (MDNode *Wider = findWiderType(I)) {
      Own.emplace_back(&I, I.getMetadata(LLVMContext::MD_tbaa));
      I.setMetadata(LLVMContext::MD_tbaa,
                    MDBuilder(F.getContext()).createTBAAStructTagNode(Wider, Wider, 0));
    }
}

WidenedTags::~WidenedTags() {
  for (auto &[Access, Tag] : Own)
    if (auto *I = cast_or_null<Instruction>(Access))
      I->setMetadata(LLVMContext::MD_tbaa, Tag);
}
