// An offset is (row * pitch + column) * bytes, however Polly has arranged its terms.
#include "plugin/polly/RowTables.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/Utils/Local.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace pollyufc;

namespace {

/// Null stands for 0.
struct Offset {
  Value *Rows = nullptr, *Rest = nullptr;
};

class Splitter {
public:
  Splitter(Instruction &Access, const Premises &Assumed, const RowTable &Table)
      : B(&Access), Pitch(Assumed.Pitch), Array(Table.Array) {}

  /// \p V as Rows * pitch + Rest. Nothing if it is no such sum.
  std::optional<Offset> split(Value *V) {
    if (V == Array)
      return Offset{};
    if (V == Pitch)
      return Offset{B.getInt64(1), nullptr};
    if (auto *Address = dyn_cast<GetElementPtrInst>(V))
      return add(split(Address->getPointerOperand()),
                 split(emitGEPOffset(&B, Address->getDataLayout(), Address, true)));
    auto *I = dyn_cast<Instruction>(V);
    if (!V->getType()->isIntegerTy(64))
      return std::nullopt;
    if (!I || !usesPitch(*I))
      return Offset{nullptr, V};
    if (!isa<BinaryOperator>(I))
      return std::nullopt;
    std::optional<Offset> Left = split(I->getOperand(0)), Right = split(I->getOperand(1));
    if (I->getOpcode() == Instruction::Add)
      return add(Left, Right);
    if (!Left || !Right)
      return std::nullopt;
    if (I->getOpcode() == Instruction::Sub)
      return add(Left, scale(*Right, B.getInt64(-1)));
    if (I->getOpcode() == Instruction::Shl && !Right->Rows)
      return scale(*Left, B.CreateShl(B.getInt64(1), I->getOperand(1)));
    if (I->getOpcode() == Instruction::Mul && !(Left->Rows && Right->Rows))
      return Left->Rows ? scale(*Left, I->getOperand(1)) : scale(*Right, I->getOperand(0));
    return std::nullopt;
  }

private:
  /// A counter is the same in any row, unless it starts or steps by the pitch.
  bool usesPitch(Instruction &I) const {
    SmallSetVector<Value *, 16> Sources;
    Sources.insert(&I);
    for (size_t Next = 0; Next < Sources.size(); ++Next)
      if (isa<BinaryOperator, CastInst, PHINode>(Sources[Next]))
        Sources.insert_range(cast<Instruction>(Sources[Next])->operand_values());
    return Sources.contains(Pitch);
  }

  std::optional<Offset> add(std::optional<Offset> Left, std::optional<Offset> Right) {
    auto Sum = [&](Value *L, Value *R) { return L && R ? B.CreateAdd(L, R) : L ? L : R; };
    if (!Left || !Right)
      return std::nullopt;
    return Offset{Sum(Left->Rows, Right->Rows), Sum(Left->Rest, Right->Rest)};
  }

  Offset scale(Offset Own, Value *Factor) {
    auto Product = [&](Value *V) { return V ? B.CreateMul(V, Factor) : nullptr; };
    return {Product(Own.Rows), Product(Own.Rest)};
  }

  IRBuilder<> B;
  Value *Pitch, *Array;
};

void addScope(Instruction &I, unsigned Kind, MDNode *Scope) {
  I.setMetadata(Kind, MDNode::concatenate(I.getMetadata(Kind), Scope));
}

/// \p Stores is the scope of all the new code's stores, none of which reaches a table.
bool redirect(Use &Address, const Premises &Assumed, const RowTable &Table, MDNode *Stores) {
  auto &Access = *cast<Instruction>(Address.getUser());
  if (!isa<LoadInst, StoreInst, IntrinsicInst>(Access))
    return false;
  std::optional<Offset> Parts = Splitter(Access, Assumed, Table).split(Address);
  if (!Parts || Table.Length)
    return false;
  IRBuilder<> B(&Access);
  Value *Entry = Table.Entries;
  if (Parts->Rows)
    Entry = B.CreatePtrAdd(
        Entry, B.CreateMul(B.CreateExactSDiv(Parts->Rows, B.getInt64(Table.ElementBytes)),
                           B.getInt64(Table.Step)));
  LoadInst *Row = B.CreateAlignedLoad(B.getPtrTy(), Entry, Align(1));
  Row->setMetadata(LLVMContext::MD_noalias, Stores);
  Row->copyMetadata(Access, LLVMContext::MD_access_group);
  Value *Start = B.CreatePtrAdd(Row, Table.Origin);
  Address = Parts->Rest ? B.CreatePtrAdd(Start, Parts->Rest) : Start;
  return true;
}

} // namespace

bool pollyufc::redirectToRows(ArrayRef<BasicBlock *> Blocks, const Premises &Assumed) {
  if (Assumed.Tables.empty())
    return true;
  IRBuilder<> B(Blocks.front(), Blocks.front()->getFirstInsertionPt());
  MDBuilder Nodes(B.getContext());
  MDNode *Stores = MDNode::get(
      B.getContext(),
      Nodes.createAnonymousAliasScope(Nodes.createAnonymousAliasScopeDomain("pollyufc.rows")));
  B.CreateNoAliasScopeDeclaration(Stores);
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block) {
      if (isa<StoreInst>(I) || match(&I, m_Intrinsic<Intrinsic::masked_store>()))
        addScope(I, LLVMContext::MD_alias_scope, Stores);
      for (Use &Address : I.operands())
        for (const RowTable &Table : Assumed.Tables)
          if (!isa<GetElementPtrInst>(I) && Address->getType()->isPointerTy() &&
              getUnderlyingObject(Address, /*MaxLookup=*/0) == Table.Array &&
              !redirect(Address, Assumed, Table, Stores))
            return false;
    }
  return true;
}
