#include "plugin/core/Tags.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

#include <array>

using namespace llvm;

namespace pollyufc::core {
namespace {

/// Names the list of copies, and a loop's property. An element of the list holds the copy's
/// numbers, then each access group with the numbers of its Tag. The property holds such a group.
constexpr StringLiteral TagName = "pollyufc.core";

/// A greater bound on a loop says only how wide its counter is.
constexpr unsigned MaxTileIterations = 4096;

std::array<unsigned *, 13> numbersOf(Copy &C) {
  return {&C.Region,
          &C.Statement,
          &C.Call,
          &C.Depth,
          &C.Repeats,
          &C.ExactIterations,
          &C.MaxIterations,
          &C.Instance.Instructions,
          &C.Instance.Arithmetic,
          &C.Instance.Flops,
          &C.Instance.Sums,
          &C.Instance.LoadedBytes,
          &C.Instance.StoredBytes};
}

Metadata *writeNumber(LLVMContext &Context, unsigned Number) {
  return ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(Context), Number));
}

unsigned readNumber(const MDOperand &Operand) {
  const auto *Number = mdconst::dyn_extract_or_null<ConstantInt>(Operand);
  return Number ? Number->getLimitedValue(UINT32_MAX) : 0;
}

unsigned bytesOf(const Value &V, const DataLayout &Layout) {
  return V.getType()->isSized() ? Layout.getTypeStoreSize(V.getType()).getKnownMinValue() : 0;
}

/// A strided vector load also reads the gaps, which its shuffles then leave out.
unsigned usefulBytes(const Instruction &Load) {
  unsigned Loaded = bytesOf(Load, Load.getDataLayout());
  unsigned Picked = 0;
  for (const User *U : Load.users())
    Picked += isa<ShuffleVectorInst>(U) ? bytesOf(*U, Load.getDataLayout()) : Loaded;
  return std::min(Loaded, Picked);
}

/// Polly keeps scalars in stack slots, which do not outlast the next passes.
bool isArrayAccess(const Instruction &I) {
  const Value *Pointer = getLoadStorePointerOperand(&I);
  const auto *Slot = dyn_cast_or_null<AllocaInst>(Pointer);
  return Pointer && !(Slot && Slot->getAllocatedType()->isSingleValueType());
}

/// A gather or a scatter works lane by lane, and a reduction halves its vector step by step.
unsigned countInstructions(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  const auto *Vector = Call && Call->arg_size()
                           ? dyn_cast<FixedVectorType>(Call->arg_end()[-1]->getType())
                           : nullptr;
  if (!Vector)
    return !isa<PHINode, GetElementPtrInst>(I);
  if (is_contained({Intrinsic::masked_gather, Intrinsic::masked_scatter}, Call->getIntrinsicID()))
    return Vector->getNumElements();
  bool Reduces = !I.getType()->isVectorTy() && !I.getType()->isVoidTy();
  return Reduces ? 2 * Log2_32_Ceil(Vector->getNumElements()) : 1;
}

SmallVector<Instruction *, 8> arrayAccesses(ArrayRef<BasicBlock *> Blocks) {
  SmallVector<Instruction *, 8> Accesses;
  for (BasicBlock *BB : Blocks)
    for (Instruction &I : *BB)
      if (isArrayAccess(I))
        Accesses.push_back(&I);
  return Accesses;
}

/// Whether the address moves by a run-time stride in the loop, and by a constant one around it.
bool walksColumn(const SCEV *Address, const Loop &L) {
  auto movesBy = [&](bool IsInner, bool IsConstant) {
    return SCEVExprContains(Address, [&](const SCEV *Part) {
      const auto *Moving = dyn_cast<SCEVAddRecExpr>(Part);
      return Moving && (Moving->getLoop() == &L) == IsInner &&
             isa<SCEVConstant>(Moving->getOperand(1)) == IsConstant;
    });
  };
  return movesBy(true, false) && movesBy(false, true);
}

void joinGroup(Instruction &I, MDNode *Group) {
  MDNode *Groups = I.getMetadata(LLVMContext::MD_access_group);
  I.setMetadata(LLVMContext::MD_access_group, uniteAccessGroups(Groups, Group));
}

/// The access group in a loop's property, if the property is a tag.
const MDNode *groupOfProperty(const MDOperand &Operand) {
  const auto *Property = dyn_cast_or_null<MDNode>(Operand.get());
  if (!Property || Property->getNumOperands() != 2 || !Property->getOperand(0).equalsStr(TagName))
    return nullptr;
  return dyn_cast_or_null<MDNode>(Property->getOperand(1).get());
}

bool hasLoopTag(const Instruction &I) {
  const MDNode *ID = I.getMetadata(LLVMContext::MD_loop);
  return ID && any_of(ID->operands(), groupOfProperty);
}

MDNode *makeLoopID(LLVMContext &Context, ArrayRef<Metadata *> Properties) {
  if (Properties.empty())
    return nullptr;
  SmallVector<Metadata *> Operands = {nullptr};
  append_range(Operands, Properties);
  MDNode *ID = MDNode::getDistinct(Context, Operands);
  ID->replaceOperandWith(0, ID);
  return ID;
}

void tagLoop(Loop &L, MDNode *Group) {
  LLVMContext &Context = Group->getContext();
  SmallVector<Metadata *> Properties;
  if (MDNode *ID = L.getLoopID())
    append_range(Properties, drop_begin(ID->operands()));
  Properties.push_back(MDNode::get(Context, {MDString::get(Context, TagName), Group}));
  L.setLoopID(makeLoopID(Context, Properties));
}

MDNode *withoutTags(MDNode &ID) {
  SmallVector<Metadata *> Properties;
  for (const MDOperand &Property : drop_begin(ID.operands()))
    if (!groupOfProperty(Property))
      Properties.push_back(Property);
  return makeLoopID(ID.getContext(), Properties);
}

} // namespace

void OperationCounts::add(const Instruction &I) {
  const auto *Vector = dyn_cast<FixedVectorType>(I.getType());
  unsigned Lanes = Vector ? Vector->getNumElements() : 1;
  const auto *Call = dyn_cast<CallInst>(&I);
  Intrinsic::ID ID = Call ? Call->getIntrinsicID() : Intrinsic::not_intrinsic;
  Instructions += countInstructions(I);
  if (isa<LoadInst>(I) ? isArrayAccess(I)
                       : ID == Intrinsic::masked_load || ID == Intrinsic::masked_gather) {
    LoadedBytes += usefulBytes(I);
  } else if (isa<StoreInst>(I) ? isArrayAccess(I)
                               : ID == Intrinsic::masked_store || ID == Intrinsic::masked_scatter) {
    StoredBytes += bytesOf(*I.getOperand(0), I.getDataLayout());
  } else if (I.isBinaryOp() || (Call && !I.getType()->isVoidTy())) {
    Arithmetic += Lanes;
    Flops += I.getType()->isFPOrFPVectorTy() ? Lanes : 0;
    if (I.getOpcode() == Instruction::FAdd || I.getOpcode() == Instruction::FSub ||
        ID == Intrinsic::fmuladd || ID == Intrinsic::fma)
      Sums += Lanes;
  }
}

void OperationCounts::add(const BasicBlock &BB) {
  for (const Instruction &I : BB)
    add(I);
}

void tagCopy(Copy C, ArrayRef<ArrayRef<BasicBlock *>> Instances, Loop *L, ScalarEvolution &SE) {
  if (L) {
    C.Depth = L->getLoopDepth();
    C.ExactIterations = SE.getSmallConstantTripCount(L);
    unsigned Bound = SE.getSmallConstantMaxTripCount(L);
    C.MaxIterations = Bound <= MaxTileIterations ? Bound : 0;
  }
  for (const BasicBlock *BB : Instances.front())
    C.Instance.add(*BB);

  Module &M = *Instances.front().front()->getModule();
  LLVMContext &Context = M.getContext();
  SmallVector<Metadata *> Record;
  for (unsigned *Number : numbersOf(C))
    Record.push_back(writeNumber(Context, *Number));
  auto makeGroup = [&](unsigned AccessBytes, bool WalksColumn) {
    MDNode *Group = MDNode::getDistinct(Context, {});
    Record.append({Group, writeNumber(Context, AccessBytes), writeNumber(Context, WalksColumn)});
    return Group;
  };

  MDNode *Whole = makeGroup(0, false);
  SmallVector<MDNode *> Groups;
  bool AnyMoves = false;
  for (ArrayRef<BasicBlock *> Blocks : Instances) {
    for (auto [Place, Access] : enumerate(arrayAccesses(Blocks))) {
      const SCEV *Address = SE.getSCEV(getLoadStorePointerOperand(Access));
      TypeSize Bytes = M.getDataLayout().getTypeStoreSize(getLoadStoreType(Access));
      if (Place == Groups.size())
        Groups.push_back(makeGroup(Bytes.getKnownMinValue(), L && walksColumn(Address, *L)));
      joinGroup(*Access, Whole);
      joinGroup(*Access, Groups[Place]);
      AnyMoves = AnyMoves || !SE.isLoopInvariant(Address, L);
    }
  }
  if (!AnyMoves && L && L->isInnermost())
    tagLoop(*L, Whole);
  else if (!L && Groups.empty())
    joinGroup(*Instances.front().front()->getTerminator(), Whole);
  M.getOrInsertNamedMetadata(TagName)->addOperand(MDNode::get(Context, Record));
}

TagIndex::TagIndex(const Module &M) {
  const NamedMDNode *List = M.getNamedMetadata(TagName);
  if (!List)
    return;
  for (const MDNode *Record : List->operands()) {
    Copy C;
    auto Numbers = numbersOf(C);
    ArrayRef<MDOperand> Operands = Record->operands();
    for (auto [Number, Operand] : zip(Numbers, Operands))
      *Number = readNumber(Operand);
    if (C.Repeats == 0)
      continue;
    for (size_t I = Numbers.size(); I + 2 < Operands.size(); I += 3)
      if (const auto *Group = dyn_cast_or_null<MDNode>(Operands[I].get()))
        Tags[Group] = {unsigned(Copies.size()), readNumber(Operands[I + 1]),
                       readNumber(Operands[I + 2]) != 0};
    Copies.push_back(C);
  }
}

SmallVector<const MDNode *, 2> TagIndex::groupsOf(const Instruction &I) const {
  SmallVector<const MDNode *, 2> Groups;
  const MDNode *List = I.getMetadata(LLVMContext::MD_access_group);
  if (!List)
    return Groups;
  if (Tags.contains(List))
    Groups.push_back(List);
  for (const MDOperand &Operand : List->operands())
    if (const auto *Group = dyn_cast_or_null<MDNode>(Operand.get()); Tags.contains(Group))
      Groups.push_back(Group);
  return Groups;
}

SmallVector<unsigned, 2> TagIndex::copiesOf(const Loop &L) const {
  SmallVector<unsigned, 2> Found;
  if (const MDNode *ID = L.getLoopID())
    for (const MDOperand &Property : ID->operands())
      if (const MDNode *Group = groupOfProperty(Property); Tags.contains(Group))
        Found.push_back(tag(Group).Copy);
  return Found;
}

bool TagIndex::isTagged(const Function &F) const {
  for (const BasicBlock &BB : F)
    for (const Instruction &I : BB)
      if (hasLoopTag(I) || !groupsOf(I).empty())
        return true;
  return false;
}

void TagIndex::removeFrom(Module &M) const {
  NamedMDNode *List = M.getNamedMetadata(TagName);
  if (!List)
    return;
  M.eraseNamedMetadata(List);
  DenseMap<MDNode *, MDNode *> LoopIDs; // The latches of one loop must keep sharing theirs.
  auto untag = [&](Instruction &I) {
    if (hasLoopTag(I)) {
      MDNode *ID = I.getMetadata(LLVMContext::MD_loop);
      auto [Entry, IsNew] = LoopIDs.try_emplace(ID);
      if (IsNew)
        Entry->second = withoutTags(*ID);
      I.setMetadata(LLVMContext::MD_loop, Entry->second);
    }
    if (groupsOf(I).empty())
      return;
    MDNode *Others = nullptr;
    for (const MDOperand &Operand : I.getMetadata(LLVMContext::MD_access_group)->operands())
      if (auto *Group = cast<MDNode>(Operand.get()); !Tags.contains(Group))
        Others = uniteAccessGroups(Others, Group);
    I.setMetadata(LLVMContext::MD_access_group, Others);
  };
  for (Function &F : M)
    for (BasicBlock &BB : F)
      for_each(BB, untag);
}

} // namespace pollyufc::core
