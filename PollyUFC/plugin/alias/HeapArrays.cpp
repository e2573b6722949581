#include "plugin/alias/HeapArrays.h"

#include "plugin/alias/Folding.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"

using namespace llvm;

namespace {

using PointerSet = SmallPtrSet<const Value *, 16>;

/// Each alias query reads a list of all other scopes.
constexpr unsigned MaxScopes = 32;

/// The program's own allocator may hand out parts of one of its variables.
bool isLibraryAllocation(Value &V, FunctionAnalysisManager &FAM) {
  auto *Call = dyn_cast<CallBase>(&V);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee || !Callee->isDeclaration() || !isNoAliasCall(Call))
    return false;
  const TargetLibraryInfo &TLI = FAM.getResult<TargetLibraryAnalysis>(*Call->getFunction());
  LibFunc Known;
  return TLI.getLibFunc(*Call, Known) && isAllocationFn(Call, &TLI);
}

/// The allocations that \p Pointer may hold. Empty if it may hold anything else but null.
SmallVector<Value *> findAllocations(GlobalVariable &Pointer, FunctionAnalysisManager &FAM) {
  if (!Pointer.hasLocalLinkage() || Pointer.hasSection() || Pointer.isExternallyInitialized() ||
      !isa<ConstantPointerNull>(Pointer.getInitializer()))
    return {};
  SmallVector<Value *> Allocations;
  for (User *U : Pointer.users()) {
    if (isa<LoadInst>(U))
      continue;
    auto *Store = dyn_cast<StoreInst>(U);
    if (!Store || Store->isVolatile() || Store->getPointerOperand() != &Pointer)
      return {};
    if (isa<ConstantPointerNull>(Store->getValueOperand()))
      continue;
    Value *Object = getUnderlyingObject(Store->getValueOperand());
    if (!isLibraryAllocation(*Object, FAM))
      return {};
    Allocations.push_back(Object);
  }
  return Allocations;
}

/// The pointers that hold only allocations, and share none with another such pointer.
PointerSet findOwners(Module &M, FunctionAnalysisManager &FAM) {
  PointerSet Owners, Sharers;
  DenseMap<const Value *, const Value *> OwnerOf;
  for (GlobalVariable &Pointer : M.globals())
    for (const Value *Allocation : findAllocations(Pointer, FAM)) {
      Owners.insert(&Pointer);
      if (const Value *First = OwnerOf.try_emplace(Allocation, &Pointer).first->second;
          First != &Pointer)
        Sharers.insert({First, &Pointer});
    }
  Owners.remove_if([&](const Value *Pointer) { return Sharers.contains(Pointer); });
  return Owners;
}

/// Whether the pointer in \p U is only used there, and can get nowhere else.
bool endsAt(const Use &U, const Value &Owner, FunctionAnalysisManager &FAM) {
  auto *I = cast<Instruction>(U.getUser());
  if (auto *Store = dyn_cast<StoreInst>(I))
    return U.getOperandNo() == StoreInst::getPointerOperandIndex() ||
           Store->getPointerOperand() == &Owner;
  if (auto *Test = dyn_cast<ICmpInst>(I))
    return isa<ConstantPointerNull>(Test->getOperand(1));
  auto *Call = dyn_cast<CallBase>(I);
  return isa<LoadInst, MemIntrinsic>(I) ||
         (Call && !getReallocatedOperand(Call) &&
          getFreedOperand(Call, &FAM.getResult<TargetLibraryAnalysis>(*I->getFunction())) == U);
}

/// Every value of the module that may point into the array of \p Owner. Nothing if one is stored,
/// passed on or made an integer, so that any pointer might.
std::optional<PointerSet> findAllPointers(GlobalVariable &Owner, FunctionAnalysisManager &FAM) {
  SetVector<Value *> Pointers(from_range, findAllocations(Owner, FAM));
  for (User *U : Owner.users())
    if (isa<LoadInst>(U) && U->getType()->isPointerTy())
      Pointers.insert(U);
    else if (isa<LoadInst>(U))
      return std::nullopt;
  for (size_t Next = 0; Next < Pointers.size(); ++Next)
    for (const Use &U : Pointers[Next]->uses())
      if (isa<GetElementPtrInst, PHINode, SelectInst>(U.getUser()))
        Pointers.insert(U.getUser());
      else if (!endsAt(U, Owner, FAM))
        return std::nullopt;
  return PointerSet(from_range, Pointers);
}

/// The loads and stores that may reach each array to which no unknown pointer leads.
using PrivateArrays = DenseMap<const Value *, PointerSet>;

PrivateArrays findPrivateArrays(Module &M, const PointerSet &Owners, FunctionAnalysisManager &FAM) {
  PrivateArrays Found;
  for (GlobalVariable &Owner : M.globals())
    if (auto Pointers = Owners.contains(&Owner) ? findAllPointers(Owner, FAM) : std::nullopt)
      for (const Value *Pointer : *Pointers)
        for (const User *Access : Pointer->users())
          if (isa<LoadInst, StoreInst>(Access))
            Found[&Owner].insert(Access);
  return Found;
}

/// By the pointer that owns the array. Variables, which LLVM tells apart itself, go under null.
using AccessGroups = MapVector<const Value *, SmallVector<Instruction *>>;

AccessGroups groupAccesses(Function &F, const PointerSet &Owners) {
  AccessGroups Groups;
  auto Add = [&](const Value *Owner, Instruction &Access) {
    if (Groups.size() < MaxScopes || Groups.contains(Owner))
      Groups[Owner].push_back(&Access);
  };
  for (Instruction &I : instructions(F)) {
    const auto *Fill = dyn_cast<MemSetInst>(&I);
    const Value *Address = Fill ? Fill->getDest() : getLoadStorePointerOperand(&I);
    if (!Address || I.isVolatile() || I.isAtomic())
      continue;
    SmallVector<const Value *, 2> Objects;
    getUnderlyingObjects(Address, Objects, nullptr, /*MaxLookup=*/16);
    if (all_of(Objects, IsaPred<GlobalVariable>))
      Add(nullptr, I);
    else if (const Value *Owner = getLoadStorePointerOperand(Objects.front());
             Owners.contains(Owner) && all_of(Objects, [&](const Value *V) {
               return getLoadStorePointerOperand(V) == Owner;
             }))
      Add(Owner, I);
  }
  return Groups;
}

/// Only a store keeps LLVM from moving a load. Elsewhere the code stays just as it is.
bool promisesGain(const AccessGroups &Groups) {
  return Groups.size() > 1 && any_of(Groups, [](const auto &Group) {
           return Group.first && !all_of(Group.second, IsaPred<LoadInst>);
         });
}

void addScope(Instruction &Access, unsigned Kind, ArrayRef<Metadata *> Scopes) {
  if (!Scopes.empty())
    Access.setMetadata(Kind, MDNode::concatenate(Access.getMetadata(Kind),
                                                 MDNode::get(Access.getContext(), Scopes)));
}

/// An access through any other pointer still spares the private arrays.
void addScopes(Function &F, const AccessGroups &Groups, const PrivateArrays &Private) {
  LLVMContext &Context = F.getContext();
  MDBuilder Builder(Context);
  MDNode *Domain = Builder.createAnonymousAliasScopeDomain("heap arrays");
  SmallVector<Metadata *> Scopes;
  while (Scopes.size() < Groups.size())
    Scopes.push_back(Builder.createAnonymousAliasScope(Domain));
  PointerSet Grouped;
  for (auto [Index, Group] : enumerate(Groups)) {
    SmallVector<Metadata *> Others = Scopes;
    Others.erase(Others.begin() + Index);
    for (Instruction *Access : Group.second) {
      addScope(*Access, LLVMContext::MD_alias_scope, Scopes[Index]);
      addScope(*Access, LLVMContext::MD_noalias, Others);
      Grouped.insert(Access);
    }
  }
  for (Instruction &I : instructions(F)) {
    if (!isa<LoadInst, StoreInst>(I) || I.isVolatile() || I.isAtomic() || Grouped.contains(&I))
      continue;
    SmallVector<Metadata *> Spared;
    for (auto [Group, Scope] : zip(Groups, Scopes))
      if (auto Own = Private.find(Group.first); Own != Private.end() && !Own->second.contains(&I))
        Spared.push_back(Scope);
    addScope(I, LLVMContext::MD_noalias, Spared);
  }
}

} // namespace

void pollyufc::separateHeapArrays(Module &M, ArrayRef<Function *> Functions,
                                  FunctionAnalysisManager &FAM) {
  PointerSet Owners = findOwners(M, FAM);
  if (Owners.empty())
    return;
  PrivateArrays Private = findPrivateArrays(M, Owners, FAM);
  FunctionPassManager Simplify;
  Simplify.addPass(EarlyCSEPass(/*UseMemorySSA=*/true));
  Simplify.addPass(createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()), /*UseMemorySSA=*/true));
  for (Function *F : Functions)
    if (AccessGroups Groups = groupAccesses(*F, Owners); promisesGain(Groups)) {
      addScopes(*F, Groups, Private);
      pinMultiplyAdds(*F);
      FAM.invalidate(*F, PreservedAnalyses::none());
      Simplify.run(*F, FAM);
    }
}
