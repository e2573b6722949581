// The bitcode is a small module in which declarations stand in for the compiler's globals. Tables
// in it pair each stand-in, and each copy of a metadata node or a struct type, with its original.
#include "plugin/polly/Transplant.h"

#include "polly/ScopDetection.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr StringLiteral BodyName = "pollyufc.body", NotesName = "pollyufc.notes",
                        ListsName = "pollyufc.lists", GlobalsName = "pollyufc.globals",
                        NodesName = "pollyufc.nodes", TypesName = "pollyufc.types";

constexpr RemapFlags InPlace =
    RemapFlags(int(RF_IgnoreMissingLocals) | RF_ReuseAndMutateDistinctMDs);

void addRow(Module &M, StringRef Table, Metadata *Copy, Metadata *Original) {
  M.getOrInsertNamedMetadata(Table)->addOperand(MDTuple::get(M.getContext(), {Copy, Original}));
}

/// An object from before the fork has the same address on both sides.
Metadata *encodeAddress(LLVMContext &Ctx, const void *Original) {
  return ConstantAsMetadata::get(ConstantInt::get(Type::getInt64Ty(Ctx), uintptr_t(Original)));
}

template <typename T> T *decodeAddress(const MDNode &Row) {
  return reinterpret_cast<T *>(mdconst::extract<ConstantInt>(Row.getOperand(1))->getZExtValue());
}

auto rows(Module &M, StringRef Table) { return M.getOrInsertNamedMetadata(Table)->operands(); }

class StandIns final : public ValueMaterializer {
public:
  explicit StandIns(Module &Parcel) : Parcel(Parcel) {}

  Value *materialize(Value *V) override {
    auto *Global = dyn_cast<GlobalValue>(V);
    if (!Global || Global->getParent() == &Parcel)
      return nullptr;
    GlobalObject *StandIn = declare(*Global);
    addRow(Parcel, GlobalsName, ConstantAsMetadata::get(StandIn),
           encodeAddress(Parcel.getContext(), Global));
    return StandIn;
  }

private:
  GlobalObject *declare(const GlobalValue &Global) {
    if (auto *Signature = dyn_cast<FunctionType>(Global.getValueType()))
      return Function::Create(Signature, GlobalValue::ExternalLinkage, Global.getAddressSpace(),
                              Global.getName(), &Parcel);
    auto *Variable = new GlobalVariable(Parcel, Global.getValueType(), false,
                                        GlobalValue::ExternalLinkage, nullptr, "", nullptr,
                                        Global.getThreadLocalMode(), Global.getAddressSpace());
    if (const auto *Original = dyn_cast<GlobalVariable>(&Global))
      Variable->setAlignment(Original->getAlign());
    return Variable;
  }

  Module &Parcel;
};

/// The reader gives a struct type a new name if the compiler has one of that name.
class OriginalTypes final : public ValueMapTypeRemapper {
public:
  explicit OriginalTypes(Module &Parcel) {
    for (const MDNode *Row : rows(Parcel, TypesName))
      Mapped[mdconst::extract<Constant>(Row->getOperand(0))->getType()] = StructType::getTypeByName(
          Parcel.getContext(), cast<MDString>(Row->getOperand(1))->getString());
  }

  Type *remapType(Type *Copy) override {
    if (Type *Original = Mapped.lookup(Copy))
      return Original;
    auto Parts = map_to_vector(Copy->subtypes(), [&](Type *Part) { return remapType(Part); });
    if (equal(Parts, Copy->subtypes()))
      return Copy;
    if (auto *Signature = dyn_cast<FunctionType>(Copy))
      return FunctionType::get(Parts[0], ArrayRef(Parts).drop_front(), Signature->isVarArg());
    if (auto *Struct = dyn_cast<StructType>(Copy))
      return StructType::get(Copy->getContext(), Parts, Struct->isPacked());
    return ArrayType::get(Parts[0], Copy->getArrayNumElements());
  }

private:
  DenseMap<Type *, Type *> Mapped;
};

/// A comdat belongs to its module.
void moveTo(Module &M, GlobalObject &Object) {
  Object.removeFromParent();
  if (auto *F = dyn_cast<Function>(&Object))
    M.getFunctionList().push_back(F);
  else
    M.insertGlobalVariable(cast<GlobalVariable>(&Object));
  if (const Comdat *Old = Object.getComdat())
    Object.setComdat(M.getOrInsertComdat(Old->getName()));
}

void remap(ValueMapper &Mapper, GlobalObject &Object) {
  if (auto *F = dyn_cast<Function>(&Object))
    return Mapper.remapFunction(*F);
  if (auto &Variable = cast<GlobalVariable>(Object); Variable.hasInitializer())
    Variable.replaceInitializer(Mapper.mapConstant(*Variable.getInitializer()));
}

/// Without its lists, a unit does not bring the whole file's debug information along.
void addEmptyUnit(Module &Parcel, DICompileUnit &Unit) {
  Unit.replaceEnumTypes(nullptr);
  Unit.replaceRetainedTypes(nullptr);
  Unit.replaceGlobalVariables(nullptr);
  Unit.replaceImportedEntities(nullptr);
  Unit.replaceMacros(nullptr);
  Parcel.getOrInsertNamedMetadata("llvm.dbg.cu")->addOperand(&Unit);
}

void replaceBody(Function &F, Function &New) {
  for (BasicBlock &Block : F)
    Block.dropAllReferences();
  F.erase(F.begin(), F.end());
  F.splice(F.end(), &New);
  for (auto [From, To] : zip(New.args(), F.args()))
    From.replaceAllUsesWith(&To);
}

/// The function itself stays where its callers are.
Function &detachBody(Function &F) {
  Function &Body = *Function::Create(F.getFunctionType(), F.getLinkage(), F.getAddressSpace(),
                                     BodyName, F.getParent());
  Body.copyAttributesFrom(&F);
  Body.setSubprogram(F.getSubprogram());
  replaceBody(Body, F);
  return Body;
}

} // namespace

bool pollyufc::isOutlinedByPolly(const Function &F) {
  return F.hasFnAttribute(polly::PollySkipFnAttr);
}

Additions::Additions(Module &M)
    : M(M), LastFunction(&M.getFunctionList().back()),
      LastVariable(M.global_empty() ? nullptr : &*std::prev(M.global_end())) {}

std::vector<GlobalObject *> Additions::all() const {
  std::vector<GlobalObject *> Found;
  append_range(Found,
               make_pointer_range(make_range(std::next(LastFunction->getIterator()), M.end())));
  auto First = LastVariable ? std::next(LastVariable->getIterator()) : M.global_begin();
  append_range(Found, make_pointer_range(make_range(First, M.global_end())));
  return Found;
}

std::vector<Function *> Additions::outlined() const {
  std::vector<Function *> Found;
  for (GlobalObject *Object : all())
    if (auto *F = dyn_cast<Function>(Object); F && F->hasLocalLinkage())
      Found.push_back(F);
  return Found;
}

Donor::Donor(Function &F) : F(F), Added(*F.getParent()) {
  noteMetadata();
  for (const NamedMDNode &List : F.getParent()->named_metadata())
    ListLengths[&List] = List.getNumOperands();
}

/// Distinct nodes have an identity, and types may form cycles, which are never uniqued.
void Donor::noteMetadata() {
  SetVector<MDNode *> Seen;
  auto See = [&](Metadata *Operand) {
    if (auto *Node = dyn_cast_or_null<MDNode>(Operand))
      Seen.insert(Node);
  };
  See(F.getSubprogram());
  SmallVector<std::pair<unsigned, MDNode *>> Attached;
  for (Instruction &I : instructions(F)) {
    I.getAllMetadata(Attached);
    for_each(make_second_range(Attached), See);
    for (Value *Operand : I.operands())
      if (auto *Wrapped = dyn_cast<MetadataAsValue>(Operand))
        See(Wrapped->getMetadata());
    for (DbgRecord &Record : I.getDbgRecordRange()) {
      See(Record.getDebugLoc().get());
      if (auto *Variable = dyn_cast<DbgVariableRecord>(&Record))
        See(Variable->getVariable());
    }
  }
  for (size_t Next = 0; Next < Seen.size(); ++Next) {
    MDNode *Node = Seen[Next];
    if (Node->isDistinct() || isa<DIType>(Node))
      Known.insert(Node);
    if (!isa<DIType, DICompileUnit>(Node))
      for_each(Node->operands(), See);
  }
}

bool Donor::write(MDNode &Notes, bool WithCode, raw_ostream &Out) {
  Module &M = *F.getParent();
  LLVMContext &Ctx = M.getContext();
  // Never freed: the compiler's module still uses what is moved here.
  Module &Parcel = *new Module("parcel", Ctx);
  Parcel.setDataLayout(M.getDataLayout());
  Parcel.setTargetTriple(M.getTargetTriple());
  Parcel.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
  ValueToValueMapTy Map;
  StandIns Declarations(Parcel);
  ValueMapper Mapper(Map, InPlace, nullptr, &Declarations);
  if (WithCode) {
    for (MDNode *Unit : make_filter_range(Known, IsaPred<DICompileUnit>))
      addEmptyUnit(Parcel, *cast<DICompileUnit>(Unit));
    std::vector<GlobalObject *> Moved = Added.all();
    Moved.push_back(&detachBody(F));
    for (GlobalObject *Object : Moved)
      moveTo(Parcel, *Object);
    for (GlobalObject *Object : Moved)
      remap(Mapper, *Object);
    for (NamedMDNode &List : M.named_metadata())
      for (MDNode *Node : drop_begin(List.operands(), ListLengths.lookup(&List)))
        addRow(Parcel, ListsName, Mapper.mapMDNode(*Node), MDString::get(Ctx, List.getName()));
    for (MDNode *Node : Known)
      addRow(Parcel, NodesName, Mapper.mapMDNode(*Node), encodeAddress(Ctx, Node));
    for (StructType *Struct : Parcel.getIdentifiedStructTypes())
      if (Struct->hasName())
        addRow(Parcel, TypesName, ConstantAsMetadata::get(PoisonValue::get(Struct)),
               MDString::get(Ctx, Struct->getName()));
  }
  Parcel.getOrInsertNamedMetadata(NotesName)->addOperand(Mapper.mapMDNode(Notes));
  if (verifyModule(Parcel, &errs()))
    return false;
  WriteBitcodeToFile(Parcel, Out);
  return true;
}

MDNode *pollyufc::receiveTransplant(Function &F, StringRef Bitcode) {
  Module &M = *F.getParent();
  auto Read = expectedToOptional(parseBitcodeFile(MemoryBufferRef(Bitcode, ""), M.getContext()));
  if (!Read)
    return nullptr;
  Module &Parcel = **Read;
  ValueToValueMapTy Map;
  for (const MDNode *Row : rows(Parcel, NodesName))
    Map.MD()[Row->getOperand(0).get()].reset(decodeAddress<MDNode>(*Row));
  Function *New = Parcel.getFunction(BodyName);
  for (const MDNode *Row : rows(Parcel, GlobalsName)) {
    auto *StandIn = mdconst::extract<GlobalObject>(Row->getOperand(0));
    auto *Original = decodeAddress<GlobalValue>(*Row);
    Map[StandIn] = Original;
    // A pass may have raised it, and relied on that.
    if (auto *Variable = dyn_cast<GlobalVariable>(Original))
      Variable->setAlignment(cast<GlobalVariable>(StandIn)->getAlign());
  }
  SmallVector<GlobalObject *> Added;
  for (GlobalObject &Object : Parcel.global_objects())
    if (&Object != New && !Map.count(&Object))
      Added.push_back(&Object);

  OriginalTypes Types(Parcel);
  ValueMapper Mapper(Map, InPlace, &Types);
  for (GlobalObject *Object : Added)
    moveTo(M, *Object);
  for (GlobalObject *Object : Added)
    remap(Mapper, *Object);
  if (New) {
    remap(Mapper, *New);
    replaceBody(F, *New);
    if (Attribute Width = New->getFnAttribute("min-legal-vector-width"); Width.isValid())
      F.addFnAttr(Width);
  }
  for (const MDNode *Row : rows(Parcel, ListsName))
    M.getOrInsertNamedMetadata(cast<MDString>(Row->getOperand(1))->getString())
        ->addOperand(Mapper.mapMDNode(*cast<MDNode>(Row->getOperand(0))));
  return Mapper.mapMDNode(**rows(Parcel, NotesName).begin());
}
