#include "plugin/region/SizeValues.h"

#include "plugin/support/Analysis.h"
#include "plugin/support/Callees.h"
#include "plugin/support/Expressions.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// What an unknown real stands at: none of the values that code tests for.
constexpr double OrdinaryReal = 1.5;

/// Of instructions between a size and the variables that it is computed from.
constexpr unsigned MaxDepth = 6;

/// Of the pointers that a name such as grid.block.rows goes through.
constexpr unsigned MaxNameDepth = 12;

const SCEV *stripExtensions(const SCEV *S) {
  while (isa<SCEVZeroExtendExpr, SCEVSignExtendExpr>(S))
    S = cast<SCEVCastExpr>(S)->getOperand();
  return S;
}

bool isFoldable(const Value *V) {
  return isa<BinaryOperator, CmpInst, CastInst, SelectInst, FreezeInst, MinMaxIntrinsic>(V);
}

/// The front end makes up variables too, for OpenMP's bounds and the lengths of arrays.
bool isUsersVariable(const DILocalVariable &Variable) {
  StringRef Name = Variable.getName();
  return !Name.empty() && !Name.starts_with(".") && !Name.starts_with("__vla") &&
         !(Variable.isArtificial() && Name == "vla");
}

/// Prefers a variable of the function itself to a parameter of something inlined into it.
const DILocalVariable *chooseVariable(Value *V) {
  SmallVector<DbgVariableRecord *> Records;
  findDbgUsers(V, Records);
  const DILocalVariable *Best = nullptr;
  auto Rank = [](const DbgVariableRecord *R) {
    return std::tuple(R->getDebugLoc().getInlinedAt() != nullptr, R->getVariable()->getLine(),
                      R->getVariable()->getName());
  };
  sort(Records, [&](auto *A, auto *B) { return Rank(A) < Rank(B); });
  for (const DbgVariableRecord *Record : Records)
    if (!Best && !Record->hasArgList() && isUsersVariable(*Record->getVariable()) &&
        (Record->getExpression()->getNumElements() == 0 || V->getType()->isPointerTy()))
      Best = Record->getVariable();
  return Best;
}

const DIGlobalVariable *findGlobalVariable(const GlobalVariable &Global) {
  SmallVector<DIGlobalVariableExpression *, 1> Records;
  Global.getDebugInfo(Records);
  return Records.size() == 1 ? Records.front()->getVariable() : nullptr;
}

/// In Fortran's array descriptor, CFI_cdesc_t, three words for each dimension follow three others.
std::string nameDescriptorField(int64_t OffsetBytes) {
  static constexpr StringLiteral Fields[] = {"lower", "extent", "stride"};
  int64_t Word = OffsetBytes / 8;
  return Word < 3 ? "" : Fields[Word % 3].str() + std::to_string(Word / 3);
}

/// The member of a structure behind \p Type that lies at \p OffsetBytes, or an empty string.
std::string findMember(const DIType *Type, int64_t OffsetBytes) {
  while (const auto *Derived = dyn_cast_or_null<DIDerivedType>(Type))
    Type = Derived->getBaseType();
  const auto *Record = dyn_cast_or_null<DICompositeType>(Type);
  if (!Record)
    return "";
  if (Record->getDataLocationExp())
    return nameDescriptorField(OffsetBytes);
  for (const DINode *Element : Record->getElements())
    if (const auto *Member = dyn_cast_or_null<DIDerivedType>(Element))
      if (Member->getTag() == dwarf::DW_TAG_member && !Member->isStaticMember() &&
          int64_t(Member->getOffsetInBits()) == OffsetBytes * 8)
        return Member->getName().str();
  return "";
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
    auto Found = Values.Given.find(Values.nameOf(V));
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
    if (!V.getType()->isIntegerTy() || !(isa<Argument, LoadInst>(V) || V.isUsedByMetadata()))
      return;
    std::string Name = nameOf(&V);
    if (!Name.empty())
      Names.try_emplace(stripExtensions(SE.getSCEV(&V)), std::move(Name));
  };
  for (Argument &A : F.args())
    Record(A);
  for (Instruction &I : instructions(F))
    Record(I);
}

/// A pointer has a record for each accessor that was inlined, and is asked for at each load.
const DILocalVariable *SizeValues::findVariable(Value *V) const {
  auto [Known, IsNew] = Variables.try_emplace(V);
  if (IsNew)
    Known->second = chooseVariable(V);
  return Known->second;
}

std::string SizeValues::nameOf(const SCEV *Size) const {
  return Names.lookup(stripExtensions(Size));
}

std::string SizeValues::nameOf(Value *V, unsigned Depth) const {
  if (Depth > MaxNameDepth)
    return "";
  if (const auto *Global = dyn_cast<GlobalVariable>(V)) {
    const DIGlobalVariable *Variable = findGlobalVariable(*Global);
    return (Variable && !Variable->getName().empty() ? Variable->getName() : Global->getName())
        .str();
  }
  if (isa<Constant>(V))
    return "";
  if (const DILocalVariable *Variable = findVariable(V))
    return Variable->getName().str();
  if (auto *Load = dyn_cast<LoadInst>(V))
    return nameOfLoad(*Load, Depth);
  auto *A = dyn_cast<Argument>(V);
  if (!A)
    return "";
  if (Value *Shared = findSharedValue(*A))
    if (std::string Name = nameOf(Shared, Depth + 1); !Name.empty())
      return Name;
  return "arg" + std::to_string(A->getArgNo());
}

/// A variable passed by reference has its pointer's name, and a field adds its own or its offset.
std::string SizeValues::nameOfLoad(LoadInst &Load, unsigned Depth) const {
  APInt Offset(Load.getDataLayout().getIndexTypeSizeInBits(Load.getPointerOperandType()), 0);
  Value *Address = Load.getPointerOperand();
  // The plugin's own early loads read a constant where the program would read nothing.
  if (auto *Choice = dyn_cast<SelectInst>(Address);
      Choice && isa<Constant>(Choice->getFalseValue()))
    Address = Choice->getTrueValue();
  Value *Base = Address->stripAndAccumulateConstantOffsets(Load.getDataLayout(), Offset, true);
  if (!isa<Argument, GlobalVariable, AllocaInst, LoadInst>(Base))
    return "";
  std::string Name = nameOf(Base, Depth + 1);
  if (Name.empty())
    return "";
  const auto *Global = dyn_cast<GlobalVariable>(Base);
  const auto *Variable =
      Global ? static_cast<const DIVariable *>(findGlobalVariable(*Global)) : findVariable(Base);
  std::string Member = Variable ? findMember(Variable->getType(), Offset.getSExtValue()) : "";
  if (!Member.empty())
    return Name == "this" ? Member : Name + "." + Member;
  return Offset.isZero() ? Name : Name + "." + std::to_string(Offset.getSExtValue());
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
