#include "plugin/polly/Scaling.h"

#include "plugin/polly/NewCode.h"

#include "polly/ScopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// A value that is the same all through a SCoP: one from before it, or one that it only reads.
struct Invariant {
  Value *Source = nullptr;
  LoadInst *Load = nullptr; ///< If set, Source is the value's address.
};

Invariant findInvariant(Value *V, polly::Scop &S) {
  auto IsEarlier = [&](Value *Used) { return S.getDT()->dominates(Used, &findVersionBranch(S)); };
  auto *Load = dyn_cast<LoadInst>(V);
  if (IsEarlier(V))
    return {V};
  if (!Load)
    return {};
  Value *Address = Load->getPointerOperand()->stripPointerCasts();
  for (polly::ScopArrayInfo *Array : S.arrays())
    if (Array->isArrayKind() && Array->getBasePtr() == Address)
      return IsEarlier(Address) && Array->isReadOnly() ? Invariant{Address, Load} : Invariant{};
  // Polly hands a value from before the SCoP to its statements in a stack slot.
  if (!isa<AllocaInst>(Address))
    return {};
  SmallVector<User *> Others(Address->users());
  erase_if(Others, IsaPred<LoadInst>);
  auto *Store = Others.size() == 1 ? dyn_cast<StoreInst>(Others.front()) : nullptr;
  Value *Stored = Store ? Store->getValueOperand() : Address;
  return {Stored != Address && Stored->getType() == V->getType() && IsEarlier(Stored) ? Stored
                                                                                      : nullptr};
}

/// Returns false if the address goes anywhere else.
bool findAccesses(Value &Address, SmallVectorImpl<LoadInst *> &Loads,
                  SmallVectorImpl<StoreInst *> &Stores) {
  return all_of(Address.users(), [&](User *U) {
    if (auto *Load = dyn_cast<LoadInst>(U))
      return Loads.push_back(Load), true;
    if (auto *Store = dyn_cast<StoreInst>(U))
      return Stores.push_back(Store), Store->getValueOperand() != &Address;
    return isa<GetElementPtrInst>(U) && findAccesses(*U, Loads, Stores);
  });
}

/// What is done with a load, if that is one operation with an invariant.
struct Scaling {
  BinaryOperator *Operation = nullptr;
  unsigned Place = 0; ///< Of the loaded operand.
  Invariant Factor;

  Scaling(LoadInst &Load, polly::Scop &S) {
    Operation = Load.hasOneUse() ? dyn_cast<BinaryOperator>(Load.user_back()) : nullptr;
    if (!Operation || Operation->isIntDivRem())
      return;
    Place = Load.use_begin()->getOperandNo();
    Factor = findInvariant(Operation->getOperand(1 - Place), S);
  }

  bool isLike(const Scaling &Other) const {
    return Factor.Source && Factor.Source == Other.Factor.Source && Place == Other.Place &&
           !Factor.Load == !Other.Factor.Load && Operation->isSameOperationAs(Other.Operation) &&
           Operation->hasSameSubclassOptionalData(Other.Operation);
  }

  void applyTo(StoreInst &Store) const {
    IRBuilder<> B(&Store);
    Instruction *New = Operation->clone();
    New->setOperand(Place, Store.getValueOperand());
    New->setOperand(1 - Place, Factor.Load ? B.CreateAlignedLoad(New->getType(), Factor.Source,
                                                                 Factor.Load->getAlign())
                                           : Factor.Source);
    Store.setOperand(0, B.Insert(New));
  }
};

} // namespace

void pollyufc::scaleWhileCopying(polly::Scop &S, const polly::ScopArrayInfo &Buffer) {
  SmallVector<LoadInst *> Loads;
  SmallVector<StoreInst *> Stores;
  if (!StringRef(Buffer.getName()).starts_with("pollyufc_Pack") ||
      !findAccesses(*Buffer.getBasePtr(), Loads, Stores) || Loads.empty())
    return;
  Scaling First(*Loads.front(), S);
  if (!all_of(Loads, [&](LoadInst *Load) { return First.isLike(Scaling(*Load, S)); }) ||
      any_of(Stores,
             [&](StoreInst *Store) { return getLoadStoreType(Store) != Loads.front()->getType(); }))
    return;
  for (StoreInst *Store : Stores)
    First.applyTo(*Store);
  for (LoadInst *Load : Loads) {
    auto *Operation = cast<Instruction>(Load->user_back());
    Operation->replaceAllUsesWith(Load);
    Operation->eraseFromParent();
  }
}
