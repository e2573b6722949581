#include "plugin/region/SourceNames.h"

#include "plugin/support/Callees.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// Of the pointers that a name such as grid.block.rows goes through, and of types within types.
constexpr unsigned MaxDepth = 12;

/// Of the front end's own making, as for OpenMP's bounds and the lengths of arrays, or a library's.
bool isReserved(StringRef Name) {
  return Name.empty() || Name.starts_with(".") || Name.starts_with("__") || Name.starts_with("_M_");
}

bool isPointer(const DIType &Type) {
  return is_contained({dwarf::DW_TAG_pointer_type, dwarf::DW_TAG_reference_type,
                       dwarf::DW_TAG_rvalue_reference_type},
                      Type.getTag());
}

/// Without aliases and qualifiers.
const DIType *resolve(const DIType *Type) {
  while (isa_and_nonnull<DIDerivedType>(Type) && !isPointer(*Type))
    Type = cast<DIDerivedType>(Type)->getBaseType();
  return Type;
}

/// Any other type stands for itself, as Fortran's arguments do.
const DIType *findPointee(const DIType *Type) {
  Type = resolve(Type);
  return Type && isPointer(*Type) ? resolve(cast<DIDerivedType>(Type)->getBaseType()) : Type;
}

int64_t countBytes(const DIType *Type) {
  Type = resolve(Type);
  return Type ? Type->getSizeInBits() / 8 : 0;
}

void addMember(SourceName &Name, const Twine &Member) {
  Name.Text = (Name.Text == "this" ? Member : Name.Text + "." + Member).str();
}

/// In Fortran's array descriptor, CFI_cdesc_t, three words for each dimension follow three others.
void enterDescriptor(SourceName &Name, const DICompositeType &Array, int64_t OffsetBytes) {
  static constexpr StringLiteral Fields[] = {"lower", "extent", "stride"};
  int64_t Word = OffsetBytes / 8;
  if (Word >= 3)
    addMember(Name, Fields[Word % 3] + Twine(Word / 3));
  else if (Word == 1)
    addMember(Name, "element_bytes");
  Name.Type = Word == 0 ? Array.getBaseType() : nullptr;
}

/// A Fortran member with a descriptor has no size in the debug information.
const DIDerivedType *findMember(const DICompositeType &Record, int64_t OffsetBytes) {
  const DIDerivedType *Best = nullptr;
  auto Rank = [](const DIDerivedType *Member) {
    return std::pair(Member->getOffsetInBits(), countBytes(Member->getBaseType()));
  };
  for (const DINode *Element : Record.getElements())
    if (const auto *Member = dyn_cast_or_null<DIDerivedType>(Element);
        Member && !Member->isStaticMember() && !Member->isVirtual() &&
        is_contained({dwarf::DW_TAG_member, dwarf::DW_TAG_inheritance}, Member->getTag()) &&
        int64_t(Member->getOffsetInBits() / 8) <= OffsetBytes &&
        (!Best || Rank(Member) > Rank(Best)))
      Best = Member;
  return Best;
}

/// The scalar that lies \p OffsetBytes into \p Name. Where the types end, the offset names it.
SourceName findPart(SourceName Name, int64_t OffsetBytes) {
  for (unsigned Depth = 0; Depth < MaxDepth && OffsetBytes >= 0; ++Depth) {
    const auto *Whole = dyn_cast_or_null<DICompositeType>(resolve(Name.Type));
    if (!Whole || Whole->getTag() == dwarf::DW_TAG_enumeration_type)
      break;
    if (Whole->getDataLocationExp()) {
      enterDescriptor(Name, *Whole, OffsetBytes);
      return Name;
    }
    if (int64_t Step = countBytes(Whole->getBaseType());
        Step && Whole->getTag() == dwarf::DW_TAG_array_type) {
      Name = {Name.Text + "[" + std::to_string(OffsetBytes / Step) + "]", Whole->getBaseType()};
      OffsetBytes %= Step;
      continue;
    }
    const DIDerivedType *Member = findMember(*Whole, OffsetBytes);
    Name.Type = Member ? Member->getBaseType() : nullptr;
    if (!Member)
      break;
    OffsetBytes -= int64_t(Member->getOffsetInBits() / 8);
    if (is_contained({"_M_start", "__begin_"}, Member->getName()))
      Name.BytesPerElement = 0;
    else if (is_contained({"_M_finish", "__end_"}, Member->getName()))
      Name.BytesPerElement = countBytes(findPointee(Name.Type));
    else if (!isReserved(Member->getName()))
      addMember(Name, Member->getName());
  }
  if (OffsetBytes != 0)
    Name = {Name.Text + "." + std::to_string(OffsetBytes)};
  return Name;
}

/// Whether \p Record says that a user's variable, or a part of one, is just its value or lies
/// there.
bool isPlain(const DbgVariableRecord &Record) {
  const DILocalVariable &Variable = *Record.getVariable();
  const DIExpression &How = *Record.getExpression();
  constexpr unsigned FragmentElements = 3;
  return !Record.hasArgList() && !isReserved(Variable.getName()) &&
         !(Variable.isArtificial() && Variable.getName() == "vla") &&
         How.getNumElements() == (How.isFragment() ? FragmentElements : How.isDeref());
}

/// Prefers a variable of the function itself to one of something inlined into it.
const DbgVariableRecord *chooseRecord(Value *V) {
  SmallVector<DbgVariableRecord *> Records;
  findDbgUsers(V, Records);
  erase_if(Records, [&](const DbgVariableRecord *R) {
    return !isPlain(*R) || R->getVariableLocationOp(0) != V;
  });
  auto Rank = [](const DbgVariableRecord *R) {
    return std::tuple(R->getDebugLoc().getInlinedAt() != nullptr, R->getVariable()->getLine(),
                      R->getVariable()->getName());
  };
  const auto *Best = min_element(Records, [&](auto *A, auto *B) { return Rank(A) < Rank(B); });
  return Records.empty() ? nullptr : *Best;
}

SourceName nameVariable(const DbgVariableRecord &Record) {
  SourceName Name{Record.getVariable()->getName().str(), Record.getVariable()->getType(),
                  Record.isDbgDeclare() || Record.getExpression()->isDeref()};
  if (auto Fragment = Record.getExpression()->getFragmentInfo())
    return findPart(std::move(Name), int64_t(Fragment->OffsetInBits / 8));
  return Name;
}

/// A variable that stays in memory may be known only by the assignments to it.
SourceName nameSlot(AllocaInst &Slot) {
  for (const DbgVariableRecord *Record : at::getDVRAssignmentMarkers(&Slot))
    if (isPlain(*Record) && !Record->getExpression()->isFragment())
      return {Record->getVariable()->getName().str(), Record->getVariable()->getType(), true};
  return {};
}

SourceName nameGlobal(const GlobalVariable &Global) {
  SmallVector<DIGlobalVariableExpression *, 1> Records;
  Global.getDebugInfo(Records);
  const DIGlobalVariable *Variable = Records.size() == 1 ? Records.front()->getVariable() : nullptr;
  if (Variable && !Variable->getName().empty())
    return {Variable->getName().str(), Variable->getType(), true};
  std::string Name = getSourceName(Global.getName());
  return {StringRef(Name).substr(Name.rfind(':') + 1).str(), nullptr, true};
}

} // namespace

/// A pointer has a record for each accessor that was inlined, and is asked for at each load.
SourceName SourceNames::find(Value *V, unsigned Depth) {
  if (auto Found = Known.find(V); Found != Known.end())
    return Found->second;
  SourceName Name = Depth > MaxDepth ? SourceName() : compute(V, Depth);
  return Known[V] = Name;
}

SourceName SourceNames::compute(Value *V, unsigned Depth) {
  if (const auto *Global = dyn_cast<GlobalVariable>(V))
    return nameGlobal(*Global);
  if (isa<Constant>(V))
    return {};
  const DbgVariableRecord *Record = chooseRecord(V);
  auto *Load = dyn_cast<LoadInst>(V);
  SourceName Content = Load ? findContent(Load->getPointerOperand(), Depth) : SourceName();
  bool IsBorrowed = Record && Record->getVariable()->isObjectPointer() && !Content.Text.empty();
  if (Record && !IsBorrowed && !Content.BytesPerElement)
    return nameVariable(*Record);
  if (auto *Slot = dyn_cast<AllocaInst>(V))
    return nameSlot(*Slot);
  // Threading a jump leaves no record for the merge of a variable with its default.
  if (auto *Merge = dyn_cast<PHINode>(V); Merge && Merge->getType()->isIntegerTy()) {
    auto Variables =
        make_filter_range(Merge->incoming_values(), [](Value *In) { return !isa<Constant>(In); });
    if (hasSingleElement(Variables))
      return find(*Variables.begin(), Depth + 1);
  }
  if (isa<SExtInst, ZExtInst, TruncInst>(V) && Depth > 0)
    return find(cast<Instruction>(V)->getOperand(0), Depth + 1);
  if (const auto *Call = dyn_cast<CallBase>(V);
      Call && Call->getCalledFunction() && !Call->getIntrinsicID() && V->getType()->isIntegerTy())
    return {getSourceName(Call->getCalledFunction()->getName())};
  auto *A = dyn_cast<Argument>(V);
  if (!A)
    return Content;
  if (Value *Shared = findSharedValue(*A))
    if (SourceName Name = find(Shared, Depth + 1); !Name.Text.empty())
      return {Name.Text};
  return {"arg" + std::to_string(A->getArgNo())};
}

/// A variable passed by reference has its pointer's name.
SourceName SourceNames::findContent(Value *Address, unsigned Depth) {
  // The plugin's own early loads read a constant where the program would read nothing.
  if (auto *Choice = dyn_cast<SelectInst>(Address);
      Choice && isa<Constant>(Choice->getFalseValue()))
    Address = Choice->getTrueValue();
  constexpr unsigned OffsetBits = 64;
  APInt Constant(OffsetBits, 0);
  SmallMapVector<Value *, APInt, 4> Indices;
  while (auto *Step = dyn_cast<GEPOperator>(Address)) {
    const auto *I = dyn_cast<Instruction>(Address);
    const auto *Global = dyn_cast<GlobalValue>(Step->getPointerOperand());
    const DataLayout *Layout = I        ? &I->getDataLayout()
                               : Global ? &Global->getDataLayout()
                                        : nullptr;
    if (!Layout || Layout->getIndexTypeSizeInBits(Step->getType()) != OffsetBits ||
        ++Depth > MaxDepth || !Step->collectOffset(*Layout, OffsetBits, Indices, Constant))
      return {};
    Address = Step->getPointerOperand();
  }
  SourceName Base = find(Address, Depth + 1);
  const DIType *Type = Base.IsAddress ? resolve(Base.Type) : findPointee(Base.Type);
  if (Base.Text.empty() || (!Type && !Indices.empty()))
    return {};
  const auto *Array = dyn_cast_or_null<DICompositeType>(Type);
  if (!Indices.empty() && Array && Array->getTag() == dwarf::DW_TAG_array_type)
    Type = Array->getBaseType();
  else if (Array && Array->getTag() == dwarf::DW_TAG_array_type)
    return findPart({Base.Text, Type}, Constant.getSExtValue());
  int64_t Offset = Constant.getSExtValue(), Bytes = countBytes(Type);
  int64_t Element = Bytes ? divideFloorSigned(Offset, Bytes) : 0;
  std::string Subscript;
  if (!Indices.empty()) {
    Subscript = find(Indices.front().first, Depth + 1).Text;
    Subscript = (Subscript.empty() ? "_" : Subscript) + (Element > 0 ? "+" : "");
  }
  if (Element)
    Subscript += std::to_string(Element);
  return findPart({Subscript.empty() ? Base.Text : Base.Text + "[" + Subscript + "]", Type},
                  Offset - Element * Bytes);
}
