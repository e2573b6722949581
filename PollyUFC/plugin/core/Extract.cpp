#include "plugin/core/Extract.h"

extern "C" {
#include "model/core/libm.h"
}

#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/IR/StructuralHash.h"
#include "llvm/Transforms/Utils/FunctionComparator.h"

using namespace llvm;

namespace pollyufc::core {
namespace {

/// Limits in IR instructions, which keep the step near a second at worst.
constexpr unsigned MaxSnippetInstructions = 4000;
constexpr unsigned MaxModuleInstructions = 30000;

/// The hash of a snippet leaves out much, so unlike ones may share it.
constexpr unsigned MaxComparisons = 16;

/// How far back the arithmetic of an address is followed out of a loop.
constexpr unsigned MaxAddressDepth = 6;

/// The attributes of a function that steer the choice of instructions.
constexpr std::array<StringLiteral, 8> TargetAttributes = {
    "target-cpu",          "target-features",        "tune-cpu",
    "prefer-vector-width", "min-legal-vector-width", "reciprocal-estimates",
    "use-soft-float",      "frame-pointer"};

bool emitsNoCode(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  const auto *Slot = dyn_cast<AllocaInst>(&I);
  return (Slot && Slot->isStaticAlloca()) ||
         (Call && Call->isAssumeLikeIntrinsic() && Call->getType()->isVoidTy());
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

/// The back end has shortcuts for zero, powers of two and the like, and for the arguments of calls.
bool isOrdinaryReal(const Use &Operand) {
  using namespace PatternMatch;
  const APFloat *Number;
  const auto *I = cast<Instruction>(Operand.getUser());
  const auto *Call = dyn_cast<IntrinsicInst>(I);
  bool IsFused = Call && is_contained({Intrinsic::fmuladd, Intrinsic::fma}, Call->getIntrinsicID());
  return (isa<BinaryOperator>(I) || IsFused) && match(Operand.get(), m_APFloat(Number)) &&
         Number->isNormal() && Number->getExactLog2Abs() == INT_MIN;
}

/// Builds the function of one snippet.
class Copier {
public:
  Copier(const Snippet &Code, Module &M)
      : Code(Code), Blocks(Code.Blocks), Members(from_range, Blocks), Context(M.getContext()) {
    auto *Type = FunctionType::get(Type::getVoidTy(Context), PointerType::get(Context, 0), false);
    F = Function::Create(Type, GlobalValue::ExternalLinkage, "pollyufc.snippet", M);
    F->setDoesNotThrow();
    const Function &Source = *Code.header()->getParent();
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
          connect(*cast<Instruction>(New));
    BranchInst::Create(cast<BasicBlock>(Map[Code.header()]), Entry);
    if (!Code.IsLoop)
      addExit(cast<BasicBlock>(Map[Code.header()]));
    keepResults();
    return F;
  }

private:
  bool contains(const BasicBlock *BB) const { return Members.contains(BB); }

  bool isCopied(const Instruction &I) const {
    return !emitsNoCode(I) && (Code.IsLoop || !(isa<PHINode>(I) || I.isTerminator()));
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
    if (!I || !Code.IsLoop || Depth == MaxAddressDepth || !isAddressArithmetic(*I))
      return Map[V] = new LoadInst(V->getType(), F->getArg(0), "", true, Entry);
    Instruction *New = bareCopy(*I);
    for (Use &Operand : New->operands())
      Operand = copyOf(Operand, Depth + 1);
    New->insertInto(Entry, Entry->end());
    return Map[V] = New;
  }

  BasicBlock *addExit(BasicBlock *Exit) {
    ReturnInst::Create(Context, Exit);
    return Exits.emplace_back(Exit);
  }

  /// Keeps alive, at each exit, what the snippet has by then computed for others.
  void keepResults() {
    auto IsOutside = [&](const User *U) {
      const auto *I = cast<Instruction>(U);
      return !contains(I->getParent()) || (!Code.IsLoop && isa<PHINode, ReturnInst>(I));
    };
    DominatorTree DT(*F);
    for (const BasicBlock *BB : Blocks)
      for (const Instruction &I : *BB)
        if (isCopied(I) && any_of(I.users(), IsOutside))
          for (BasicBlock *Exit : Exits)
            if (DT.dominates(cast<BasicBlock>(Map[BB]), Exit))
              new StoreInst(Map[&I], F->getArg(0), true, Exit->getTerminator()->getIterator());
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
    if (Start && Phi.getParent() == Map[Code.header()])
      Phi.addIncoming(copyOf(Start), Entry);
  }

  Value *copyOfTarget(const BasicBlock &To) {
    return contains(&To) ? Map[&To] : addExit(BasicBlock::Create(Context, "", F));
  }

  /// Numbers the constants, so that snippets that differ only in their coefficients are equal.
  Value *replaceReal(Value *Real) {
    return Reals.try_emplace(Real, ConstantFP::get(Real->getType(), 1.1 + Reals.size()))
        .first->second;
  }

  /// The work of a function that the module defines has statements of its own.
  Value *declare(const Function &Callee) {
    if (!Callee.isDeclarationForLinker())
      return F->getParent()
          ->getOrInsertFunction(POLLYUFC_EMPTY_FUNCTION, Callee.getFunctionType())
          .getCallee();
    return F->getParent()
        ->getOrInsertFunction(Callee.getName(), Callee.getFunctionType(), Callee.getAttributes())
        .getCallee();
  }

  void connect(Instruction &New) {
    if (auto *Phi = dyn_cast<PHINode>(&New))
      return connectPhi(*Phi);
    const auto *Call = dyn_cast<CallInst>(&New);
    for (Use &Operand : New.operands()) {
      if (const auto *Target = dyn_cast<BasicBlock>(Operand))
        Operand = copyOfTarget(*Target);
      else if (Call && Call->isCallee(&Operand))
        Operand = declare(*cast<Function>(Operand));
      else
        Operand = isOrdinaryReal(Operand) ? replaceReal(Operand) : copyOf(Operand);
    }
  }

  const Snippet &Code;
  ArrayRef<BasicBlock *> Blocks;
  SmallPtrSet<const BasicBlock *, 8> Members;
  SmallVector<BasicBlock *> Exits;
  LLVMContext &Context;
  Function *F;
  BasicBlock *Entry;
  DenseMap<const Value *, Value *> Map, Reals;
};

} // namespace

SnippetModule::SnippetModule(const Module &Source)
    : M(std::make_unique<Module>("pollyufc.snippets", Source.getContext())) {
  M->setTargetTriple(Source.getTargetTriple());
  M->setDataLayout(Source.getDataLayout());
}

SnippetModule::~SnippetModule() = default;

bool SnippetModule::add(const Snippet &Code) {
  if (Places.contains(Code.header()))
    return true;
  unsigned Size = 0;
  for (const BasicBlock *BB : Code.Blocks) {
    Size += BB->size();
    if (!all_of(drop_end(*BB, Code.IsLoop ? 0 : 1), canCopy))
      return false;
  }
  if (Size > MaxSnippetInstructions || InstructionCount + Size > MaxModuleInstructions)
    return false;

  Function *F = Copier(Code, *M).run();
  uint64_t Hash = StructuralHash(*F, /*DetailedHash=*/true);
  GlobalNumberState Numbers;
  auto &Alike = ByHash[Hash];
  for (const auto &Known : ArrayRef(Alike).take_back(MaxComparisons)) {
    if (FunctionComparator(F, Known.first, &Numbers).compare() == 0) {
      F->eraseFromParent();
      Places[Code.header()] = Known.second;
      return true;
    }
  }
  InstructionCount += Size;
  Places[Code.header()] = Count;
  Alike.emplace_back(F, Count++);
  return true;
}

} // namespace pollyufc::core
