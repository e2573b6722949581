#include "plugin/emit/Linkage.h"

#include "plugin/emit/Calls.h"
#include "plugin/region/Session.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace pollyufc;

static SmallVector<CallInst *> findCalls(Function &Callee) {
  SmallVector<CallInst *> Calls;
  for (Use &U : Callee.uses())
    if (auto *Call = dyn_cast<CallInst>(U.getUser()); Call && Call->isCallee(&U))
      Calls.push_back(Call);
  return Calls;
}

static SmallVector<Function *> findRuntimeFunctions(Module &M) {
  SmallVector<Function *> Found;
  for (Function &F : M)
    if (F.isDeclaration() &&
        any_of(findCalls(F), [](CallInst *C) { return isRuntimeOrBracketCall(*C); }))
      Found.push_back(&F);
  return Found;
}

/// The link step meets the calls that the compile step has guarded.
static void guard(CallInst &Call) {
  if (Call.hasFnAttr(GuardedAttribute))
    return;
  Call.addFnAttr(Attribute::get(Call.getContext(), GuardedAttribute));
  BasicBlock *Before = Call.getParent();
  Value *IsLinked = IRBuilder<>(&Call).CreateIsNotNull(Call.getCalledOperand());
  Instruction *Then = SplitBlockAndInsertIfThen(IsLinked, &Call, /*Unreachable=*/false);
  BasicBlock *After = Call.getParent();
  Call.moveBefore(Then->getIterator());
  if (Call.use_empty())
    return;
  PHINode *Result = PHINode::Create(Call.getType(), 2, "", After->begin());
  Call.replaceAllUsesWith(Result);
  Result->addIncoming(&Call, Then->getParent());
  Result->addIncoming(Constant::getNullValue(Call.getType()), Before);
}

Function *pollyufc::declareNotice(Module &M, StringRef Name) {
  Function *Notice = Function::Create(FunctionType::get(Type::getVoidTy(M.getContext()), false),
                                      GlobalValue::ExternalLinkage, Name, M);
  Notice->setDoesNotThrow();
  Notice->addFnAttr(Attribute::NonLazyBind);
  return Notice;
}

void pollyufc::weakenCallee(Function &Callee) {
  Callee.setLinkage(GlobalValue::ExternalWeakLinkage);
  Callee.setDSOLocal(false);
  for (CallInst *Call : findCalls(Callee))
    guard(*Call);
}

/// A weak reference takes no member from an archive, and keeps no library under --as-needed. A
/// strong one does both, and is no error in a link without the runtime if its section is one that
/// linkers leave out.
static void addStrongReference(Module &M) {
  LLVMContext &Ctx = M.getContext();
  PointerType *Pointer = PointerType::getUnqual(Ctx);
  auto *Target = cast<Constant>(M.getOrInsertFunction("pollyufc_version", Pointer).getCallee());
  auto *Reference = new GlobalVariable(M, Pointer, /*isConstant=*/true, GlobalValue::PrivateLinkage,
                                       Target, "pollyufc.reference");
  Reference->setSection(".pollyufc.reference");
  Reference->setMetadata(LLVMContext::MD_exclude, MDNode::get(Ctx, {}));
  Reference->setNoSanitizeMetadata();
  appendToCompilerUsed(M, Reference);
}

void pollyufc::weakenRuntimeCalls(Module &M) {
  SmallVector<Function *> Callees = findRuntimeFunctions(M);
  for (Function *Callee : Callees)
    weakenCallee(*Callee);
  if (!Callees.empty())
    addStrongReference(M);
}

void pollyufc::removeRuntimeCalls(Module &M, Session &State) {
  for (Function *Callee : findRuntimeFunctions(M))
    for (CallInst *Call : findCalls(*Callee)) {
      if (!Call->use_empty())
        Call->replaceAllUsesWith(Constant::getNullValue(Call->getType()));
      Call->eraseFromParent();
    }
  for (RegionRecord &Region : State.Regions)
    if (auto *Site = cast_or_null<GlobalVariable>(Region.Site); Site && Site->use_empty()) {
      Site->eraseFromParent();
      Region.HasCalls = false;
    }
}
