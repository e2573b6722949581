#include "plugin/region/SizeValues.h"

#include "plugin/support/Analysis.h"
#include "plugin/support/Expressions.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// What an unknown real stands at: none of the values that code tests for.
constexpr double OrdinaryReal = 1.5;

/// Of instructions between a size and the variables that it is computed from.
constexpr unsigned MaxDepth = 6;

const SCEV *stripExtensions(const SCEV *S) {
  while (isa<SCEVZeroExtendExpr, SCEVSignExtendExpr>(S))
    S = cast<SCEVCastExpr>(S)->getOperand();
  return S;
}

bool isFoldable(const Value *V) {
  return isa<BinaryOperator, CmpInst, CastInst, SelectInst, FreezeInst, MinMaxIntrinsic>(V);
}

} // namespace

/// Replaces variables by their values, so that scalar evolution folds the rest.
class SizeValues::Folder : public SCEVRewriteVisitor<Folder> {
public:
  Folder(SizeValues &Values, SizeSources &Sources)
      : SCEVRewriteVisitor(Values.SE), Values(Values), Sources(Sources) {}

  const SCEV *visit(const SCEV *S) {
    if (isa<SCEVConstant>(S))
      return S;
    if (const auto *Address = dyn_cast<SCEVPtrToIntExpr>(S))
      if (auto End = Values.VectorEnds.find(Address->getOperand()); End != Values.VectorEnds.end())
        return End->second ? SE.getMulExpr(constant(S, Values.lookUp(End->first, Sources)),
                                           constant(S, End->second))
                           : constant(S, 0);
    auto Named = Values.Names.find(S);
    bool IsGiven = Named != Values.Names.end() && Values.Given.contains(Named->second);
    if (IsGiven || isLeaf(S, Named != Values.Names.end()))
      return constant(S, Values.lookUp(S, Sources));
    return SCEVRewriteVisitor::visit(S);
  }

  const SCEV *visitAddRecExpr(const SCEVAddRecExpr *S) { return visit(S->getStart()); }

  const SCEV *visitUnknown(const SCEVUnknown *S) {
    auto *Folded =
        dyn_cast_or_null<ConstantInt>(foldInstruction(*cast<Instruction>(S->getValue())));
    return Folded ? SE.getConstant(Folded) : SE.getZero(S->getType());
  }

  int64_t evaluate(const SCEV *Size) {
    const auto *Value = dyn_cast<SCEVConstant>(visit(Size));
    if (!Value)
      return 0;
    const APInt &Bits = Value->getAPInt();
    return Bits.getBitWidth() == 1 ? Bits.getBoolValue() : Bits.sextOrTrunc(64).getSExtValue();
  }

private:
  Constant *fold(Value *V) {
    if (auto *C = dyn_cast<Constant>(V))
      return C;
    Type *Ty = V->getType();
    if (Ty->isIntegerTy())
      return ConstantInt::get(Ty, evaluate(SE.getSCEV(V)), /*IsSigned=*/true,
                              /*ImplicitTrunc=*/true);
    if (Ty->isPointerTy())
      return ConstantExpr::getIntToPtr(
          ConstantInt::get(Type::getInt64Ty(Ty->getContext()), pollyufc_guess_size(1)), Ty);
    auto Found = Values.Given.find(Values.Source.find(V).Text);
    return ConstantFP::get(Ty, Found == Values.Given.end() ? OrdinaryReal : double(Found->second));
  }

  Constant *foldInstruction(Instruction &I) {
    SmallVector<Constant *> Operands;
    for (Value *Operand : I.operands())
      Operands.push_back(fold(Operand));
    // Two pointers are ordinarily different.
    if (auto *Test = dyn_cast<ICmpInst>(&I); Test && Operands[0]->getType()->isPointerTy())
      return ConstantInt::getBool(I.getType(), Test->getPredicate() != ICmpInst::ICMP_EQ);
    return ConstantFoldInstOperands(&I, Operands, I.getDataLayout());
  }

  /// Whether \p S is best asked for as a whole.
  bool isLeaf(const SCEV *S, bool IsNamed) const {
    if (Values.canDerive(S, 0))
      return false;
    return IsNamed || isa<SCEVUnknown>(S) || isTooLarge(S) ||
           SCEVExprContains(S, [](const SCEV *Part) { return Part->getType()->isPointerTy(); });
  }

  /// A value too large for the variable's type becomes the largest that it can hold.
  const SCEV *constant(const SCEV *S, int64_t Value) {
    unsigned Bits = SE.getTypeSizeInBits(S->getType());
    APInt Wide(64, Value, /*isSigned=*/true);
    if (Bits == 1)
      return SE.getConstant(APInt(1, Value != 0));
    return SE.getConstant(Bits < 64 ? Wide.truncSSat(Bits) : Wide.sext(Bits));
  }

  SizeValues &Values;
  SizeSources &Sources;
};

SizeValues::SizeValues(Function &F, ScalarEvolution &SE, const StringMap<int64_t> &Given)
    : SE(SE), Given(Given) {
  auto Record = [&](Value &V) {
    bool MayBeEnd = V.getType()->isPointerTy() && F.getSubprogram();
    if (!(V.getType()->isIntegerTy() || MayBeEnd) ||
        !(isa<Argument, LoadInst, CallBase>(V) || V.isUsedByMetadata() ||
          (isa<PHINode>(V) && isa<SCEVUnknown>(SE.getSCEV(&V)))))
      return;
    SourceName Name = Source.find(&V);
    if (MayBeEnd && Name.BytesPerElement) {
      VectorEnds[SE.getSCEV(&V)] = *Name.BytesPerElement;
      Names[SE.getSCEV(&V)] = Name.Text + ".size";
    } else if (!MayBeEnd && !Name.Text.empty()) {
      Names.try_emplace(stripExtensions(SE.getSCEV(&V)), std::move(Name.Text));
    }
  };
  for (Argument &A : F.args())
    Record(A);
  for (Instruction &I : instructions(F))
    Record(I);
}

std::string SizeValues::nameOf(const SCEV *Size) const {
  return Names.lookup(stripExtensions(Size));
}

/// Whether \p Size is computed from variables with names, and is not just one of them.
bool SizeValues::canDerive(const SCEV *Size, unsigned Depth) const {
  if (auto Known = Derivable.find({Size, Depth}); Known != Derivable.end())
    return Known->second;
  bool Can;
  if (const auto *Unknown = dyn_cast<SCEVUnknown>(Size)) {
    auto *I = dyn_cast<Instruction>(Unknown->getValue());
    Can = I && isFoldable(I) && Depth < MaxDepth &&
          all_of(I->operands(), [&](Value *Operand) { return canDerive(Operand, Depth + 1); });
  } else {
    Can = !isTooLarge(Size) && !SCEVExprContains(Size, [&](const SCEV *Part) {
      return isa<SCEVUnknown>(Part) && !Names.contains(Part) && !canDerive(Part, Depth);
    });
  }
  return Derivable[{Size, Depth}] = Can;
}

/// Reals and pointers only ever decide a test here, and always have an ordinary value to offer.
bool SizeValues::canDerive(Value *V, unsigned Depth) const {
  if (!V->getType()->isIntegerTy())
    return V->getType()->isFloatingPointTy() || V->getType()->isPointerTy();
  const SCEV *S = SE.getSCEV(V);
  return Names.contains(S) || canDerive(S, Depth);
}

int64_t SizeValues::lookUp(const SCEV *Size, SizeSources &Sources) {
  std::string &Name = Names[Size];
  if (Name.empty()) {
    Name = "size" + std::to_string(UnnamedCount++);
    Derivable.clear();
  }
  auto Found = Given.find(Name);
  std::optional<int64_t> Value;
  if (Found != Given.end())
    Value = Found->second;
  Sources[Name] = Value;
  return Value.value_or(pollyufc_guess_size(1));
}

int64_t SizeValues::evaluate(const SCEV *Size, SizeSources &Sources) {
  return Folder(*this, Sources).evaluate(Size);
}
