#include "plugin/core/Extract.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/StructuralHash.h"
#include "llvm/Transforms/Utils/FunctionComparator.h"

using namespace llvm;

namespace pollyufc::core {
namespace {

/// Limits in IR instructions, which keep the step near a second at worst.
constexpr unsigned MaxSnippetInstructions = 4000;
constexpr unsigned MaxModuleInstructions = 30000;

/// How far back the arithmetic of an address is followed out of a loop.
constexpr unsigned MaxAddressDepth = 6;

/// The attributes of a function that steer the choice of instructions.
constexpr std::array<StringLiteral, 8> TargetAttributes = {
    "target-cpu",          "target-features",        "tune-cpu",
    "prefer-vector-width", "min-legal-vector-width", "reciprocal-estimates",
    "use-soft-float",      "frame-pointer"};

bool emitsNoCode(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && Call->isAssumeLikeIntrinsic() && Call->getType()->isVoidTy();
}

bool isPlainType(const Type *T) { return T->isVoidTy() || T->isLabelTy() || T->isSized(); }

bool canCopy(const Instruction &I) {
  if (emitsNoCode(I))
    return true;
  if (I.isTerminator() ? !isa<BranchInst, SwitchInst>(I) : I.isEHPad() || isa<AllocaInst>(I))
    return false;
  if (const auto *Call = dyn_cast<CallInst>(&I)) {
    const Function *Callee = Call->getCalledFunction();
    if (!Callee || !Callee->hasName() || Call->hasOperandBundles())
      return false;
  }
  return isPlainType(I.getType()) && !I.getType()->isX86_AMXTy() &&
         all_of(I.operand_values(), [](const Value *V) {
           const auto *Wrapped = dyn_cast<MetadataAsValue>(V);
           return Wrapped ? isa<MDString>(Wrapped->getMetadata()) : isPlainType(V->getType());
         });
}

bool isAddressArithmetic(const Instruction &I) {
  if (!I.getType()->isIntOrPtrTy())
    return false;
  return isa<GetElementPtrInst, SExtInst, ZExtInst>(I) ||
         (I.isBinaryOp() && !I.isIntDivRem() && isa<Constant>(I.getOperand(1)));
}

bool refersToGlobal(const Constant &C) {
  return isa<GlobalValue, ConstantExpr, BlockAddress>(C) ||
         any_of(C.operand_values(),
                [](const Value *V) { return refersToGlobal(*cast<Constant>(V)); });
}

/// Builds the function of one snippet.
class Copier {
public:
  Copier(const Snippet &Code, ArrayRef<BasicBlock *> Blocks, Module &M)
      : Code(Code), Blocks(Blocks), Context(M.getContext()) {
    auto *Type = FunctionType::get(Type::getVoidTy(Context), PointerType::get(Context, 0), false);
    F = Function::Create(Type, GlobalValue::ExternalLinkage, "pollyufc.snippet", M);
    F->setDoesNotThrow();
    const Function &Source = *Code.Header->getParent();
    for (StringRef Name : TargetAttributes)
      if (Source.hasFnAttribute(Name))
        F->addFnAttr(Source.getFnAttribute(Name));
    if (Source.hasFnAttribute(Attribute::StrictFP))
      F->addFnAttr(Attribute::StrictFP);
    Entry = BasicBlock::Create(Context, "", F);
  }

  Function *run() {
    for (BasicBlock *BB : Blocks)
      copyBlock(*BB);
    for (BasicBlock *BB : Blocks)
      for (Instruction &I : *BB)
        if (Value *New = Map.lookup(&I); New && isCopied(I))
          connect(I, *cast<Instruction>(New));
    BranchInst::Create(cast<BasicBlock>(Map[Code.Header]), Entry);
    if (!Code.Innermost)
      leave(*Code.Header, *cast<BasicBlock>(Map[Code.Header]));
    return F;
  }

private:
  bool contains(const BasicBlock *BB) const {
    return Code.Innermost ? Code.Innermost->contains(BB) : BB == Code.Header;
  }

  bool isCopied(const Instruction &I) const {
    return !emitsNoCode(I) && (Code.Innermost || !(isa<PHINode>(I) || I.isTerminator()));
  }

  static Instruction *bareCopy(const Instruction &I) {
    Instruction *New = I.clone();
    New->setDebugLoc({});
    New->eraseMetadataIf([](unsigned, MDNode *) { return true; });
    return New;
  }

  void copyBlock(BasicBlock &BB) {
    BasicBlock *NewBB = BasicBlock::Create(Context, "", F);
    Map[&BB] = NewBB;
    for (const Instruction &I : BB) {
      if (!isCopied(I))
        continue;
      Instruction *New = bareCopy(I);
      New->insertInto(NewBB, NewBB->end());
      Map[&I] = New;
    }
  }

  /// The copy of a value. A loop's addresses are computed before it as they really are, for the
  /// back end keeps addresses that differ by constants in one register.
  Value *copyOf(Value *V, unsigned Depth = 0) {
    if (Value *Known = Map.lookup(V))
      return Known;
    const auto *C = dyn_cast<Constant>(V);
    if (isa<MetadataAsValue>(V) || (C && !refersToGlobal(*C)))
      return V;
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !Code.Innermost || Depth == MaxAddressDepth || !isAddressArithmetic(*I))
      return Map[V] = new LoadInst(V->getType(), F->getArg(0), "", true, Entry);
    Instruction *New = bareCopy(*I);
    for (Use &Operand : New->operands())
      Operand = copyOf(Operand, Depth + 1);
    New->insertInto(Entry, Entry->end());
    return Map[V] = New;
  }

  /// Ends the function, keeping alive what the snippet has computed for others when it leaves
  /// `From`.
  void leave(const BasicBlock &From, BasicBlock &Exit) {
    auto IsOutside = [&](const User *U) {
      const auto *I = cast<Instruction>(U);
      return !contains(I->getParent()) || (!Code.Innermost && isa<PHINode>(I));
    };
    for (const BasicBlock *BB : Blocks)
      if (Code.DT->dominates(BB, &From))
        for (const Instruction &I : *BB)
          if (isCopied(I) && any_of(I.users(), IsOutside))
            new StoreInst(Map[&I], F->getArg(0), true, &Exit);
    ReturnInst::Create(Context, &Exit);
  }

  void connectPhi(PHINode &Phi) {
    Value *Start = nullptr;
    for (unsigned I = Phi.getNumIncomingValues(); I-- > 0;) {
      Value *Incoming = Phi.getIncomingValue(I);
      if (contains(Phi.getIncomingBlock(I))) {
        Phi.setIncomingValue(I, copyOf(Incoming));
        Phi.setIncomingBlock(I, cast<BasicBlock>(Map[Phi.getIncomingBlock(I)]));
      } else {
        Start = Incoming;
        Phi.removeIncomingValue(I, false);
      }
    }
    if (Start && Phi.getParent() == Map[Code.Header])
      Phi.addIncoming(copyOf(Start), Entry);
  }

  Value *copyOfTarget(const BasicBlock &From, const BasicBlock &To) {
    if (contains(&To))
      return Map[&To];
    BasicBlock *Exit = BasicBlock::Create(Context, "", F);
    leave(From, *Exit);
    return Exit;
  }

  Value *declare(const Function &Callee) {
    return F->getParent()
        ->getOrInsertFunction(Callee.getName(), Callee.getFunctionType(), Callee.getAttributes())
        .getCallee();
  }

  void connect(const Instruction &Old, Instruction &New) {
    if (auto *Phi = dyn_cast<PHINode>(&New))
      return connectPhi(*Phi);
    const auto *Call = dyn_cast<CallInst>(&New);
    for (Use &Operand : New.operands()) {
      if (const auto *Target = dyn_cast<BasicBlock>(Operand))
        Operand = copyOfTarget(*Old.getParent(), *Target);
      else if (Call && Call->isCallee(&Operand))
        Operand = declare(*cast<Function>(Operand));
      else
        Operand = copyOf(Operand);
    }
  }

  const Snippet &Code;
  ArrayRef<BasicBlock *> Blocks;
  LLVMContext &Context;
  Function *F;
  BasicBlock *Entry;
  DenseMap<const Value *, Value *> Map;
};

} // namespace

SnippetModule::SnippetModule(const Module &Source)
    : M(std::make_unique<Module>("pollyufc.snippets", Source.getContext())) {
  M->setTargetTriple(Source.getTargetTriple());
  M->setDataLayout(Source.getDataLayout());
}

SnippetModule::~SnippetModule() = default;

bool SnippetModule::add(const Snippet &Code) {
  if (Places.contains(Code.Header))
    return true;
  ArrayRef<BasicBlock *> Blocks =
      Code.Innermost ? Code.Innermost->getBlocks() : ArrayRef(&Code.Header, 1);
  unsigned Size = 0;
  for (const BasicBlock *BB : Blocks) {
    Size += BB->size();
    if (!all_of(drop_end(*BB, Code.Innermost ? 0 : 1), canCopy))
      return false;
  }
  if (Size > MaxSnippetInstructions || InstructionCount + Size > MaxModuleInstructions)
    return false;

  Function *F = Copier(Code, Blocks, *M).run();
  uint64_t Hash = StructuralHash(*F);
  GlobalNumberState Numbers;
  for (const auto &[Key, Known] : make_range(ByHash.equal_range(Hash))) {
    if (FunctionComparator(F, Known.first, &Numbers).compare() == 0) {
      F->eraseFromParent();
      Places[Code.Header] = Known.second;
      return true;
    }
  }
  InstructionCount += Size;
  unsigned Place = Places[Code.Header] = ByHash.size();
  ByHash.emplace(Hash, std::pair(F, Place));
  return true;
}

} // namespace pollyufc::core
