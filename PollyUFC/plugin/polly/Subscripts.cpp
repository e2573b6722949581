// Any division of an address's polynomial by strides gives the same address. Whether its rows stay
// apart is Polly's own assumption, as for any array with rows of a run-time length.
#include "plugin/polly/Subscripts.h"

#include "plugin/polly/NestAlgebra.h"
#include "plugin/region/Session.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

#include <numeric>
#include <set>

using namespace llvm;
using namespace pollyufc;

namespace {

struct Access {
  Instruction *I;
  /// In bytes: from the array's base or a row's start, and from a table's base.
  Polynomial Offset, Entry;
  /// From the column outwards.
  SmallVector<Polynomial, 3> Subscripts = {};
};

struct Array {
  const SCEV *Base;
  bool IsTable;
  int64_t ElementBytes;
  std::optional<RowLength> Length;
  std::vector<Access> Accesses = {};
};

class Rewriter : NestAlgebra {
public:
  Rewriter(Loop &Root, Instruction *At, FunctionAnalysisManager &FAM, Premises &Assumed)
      : NestAlgebra(Root, At, FAM, Assumed) {}

  Rewritten run() {
    for (BasicBlock *Block : Root.blocks())
      for (Instruction &I : *Block)
        if (isa<LoadInst, StoreInst>(I) && !add(I))
          return Rewritten::Failed;
    for (const RowLength &Length : Assumed.Lengths)
      if (!addLength(Length))
        return Rewritten::Failed;
    for (Array &A : Arrays)
      if (!(A.IsTable ? rewriteTable(A) : rewriteArray(A)))
        return Rewritten::Failed;
    Expander.clear();
    deleteOldAddresses();
    return IsUseful ? Rewritten::Usefully : Rewritten::Needlessly;
  }

private:
  /// An unused load stays to be tested, unless it is of a row's pointer.
  void deleteOldAddresses() {
    SmallVector<WeakTrackingVH> Unused;
    for (BasicBlock *Block : Root.blocks())
      for (Instruction &I : *Block)
        if (!isa<LoadInst>(I) || (I.getType()->isPointerTy() && !Root.hasLoopInvariantOperands(&I)))
          Unused.emplace_back(&I);
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
    for (Loop *L : Root.getLoopsInPreorder())
      DeleteDeadPHIs(L->getHeader());
  }

  // Reading the addresses.

  const SCEV *addressOf(Instruction &I) {
    return SE.getSCEVAtScope(getLoadStorePointerOperand(&I), LI.getLoopFor(I.getParent()));
  }

  bool add(Instruction &I) {
    Type *Accessed = getLoadStoreType(&I);
    const SCEV *Address = addressOf(I), *Base = SE.getPointerBase(Address);
    if (getLoadStoreAddressSpace(&I) != 0 || Accessed->isScalableTy())
      return false;
    // A row's pointer, or a load that stays only to be tested.
    if (isa<LoadInst>(I) && (Accessed->isPointerTy() || I.use_empty()))
      return true;
    Array Wanted{Base, false, int64_t(F.getDataLayout().getTypeAllocSize(Accessed)), {}};
    std::optional<Polynomial> Offset = readOffset(Address, I), Entry = Polynomial();
    if (!isAvailable(Base)) {
      const auto *Unknown = dyn_cast<SCEVUnknown>(Base);
      auto *Row = Unknown ? dyn_cast<LoadInst>(Unknown->getValue()) : nullptr;
      Entry = Row ? readEntry(*Row, I, Wanted) : std::nullopt;
    }
    if (!Offset || !Entry)
      return false;
    auto Known = find_if(Arrays, [&](const Array &A) {
      return A.Base == Wanted.Base && A.IsTable == Wanted.IsTable;
    });
    Array &Own = Known == Arrays.end() ? Arrays.emplace_back(Wanted) : *Known;
    Own.Accesses.push_back({&I, *Offset, *Entry});
    return Own.ElementBytes == Wanted.ElementBytes && Own.ElementBytes > 0;
  }

  std::optional<Polynomial> readEntry(LoadInst &Row, Instruction &User, Array &Table) {
    const SCEV *Address = addressOf(Row);
    Table.Base = SE.getPointerBase(Address);
    Table.IsTable = true;
    return isAvailable(Table.Base) && Row.isSimple() && Row.getPointerAddressSpace() == 0
               ? readOffset(Address, User)
               : std::nullopt;
  }

  /// An unused load marks each row whose length was asked for.
  bool addLength(const RowLength &Length) {
    Array Marks{nullptr, true, 1, Length};
    Instruction *Mark =
        IRBuilder<>(Length.Begin).CreateLoad(Before.getInt8Ty(), Length.Begin->getPointerOperand());
    std::optional<Polynomial> Entry = readEntry(*Length.Begin, *Mark, Marks);
    if (Entry)
      Arrays.emplace_back(Marks).Accesses.push_back({Mark, {}, *Entry});
    return Entry.has_value();
  }

  // Finding the dimensions.

  /// Where in its descriptor the field lies that \p Product was loaded from.
  std::optional<int64_t> findField(const Monomial &Product) const {
    std::optional<int64_t> Offset;
    if (Product.size() == 1 && isFortran(*F.getParent()))
      SCEVExprContains(Math.valueOf(Product.front()), [&](const SCEV *Part) {
        using namespace PatternMatch;
        Value *Address;
        if (isa<SCEVUnknown>(Part) &&
            match(cast<SCEVUnknown>(Part)->getValue(), m_Load(m_Value(Address)))) {
          match(Address, m_Select(m_Value(), m_Value(Address), m_Constant()));
          GetPointerBaseWithConstantOffset(Address, Offset.emplace(), F.getDataLayout());
        }
        return Offset.has_value();
      });
    return Offset;
  }

  /// In a triangle, a loop that moves along the diagonal has a step of n + 1. The factor in the
  /// code tells that from rows of that length.
  Polynomial findFactorLike(const Polynomial &Step, Instruction &Access) {
    SmallSetVector<Value *, 16> Sources;
    Sources.insert(getLoadStorePointerOperand(&Access));
    for (size_t Next = 0; Next < Sources.size(); ++Next) {
      auto *I = dyn_cast<Instruction>(Sources[Next]);
      if (!I || !Root.contains(I) || !isa<BinaryOperator, CastInst, GetElementPtrInst>(I))
        continue;
      Sources.insert_range(I->operand_values());
      for (Value *Operand : I->operand_values())
        if (I->getOpcode() == Instruction::Mul && Root.isLoopInvariant(Operand))
          if (std::optional<Polynomial> Factor = convert(SE.getSCEV(Operand), Access);
              Factor && !isConstant(*Factor)) {
            Polynomial Rest = Step, Whole;
            std::optional<Polynomial> Times = divide(Rest, *Factor);
            if (Times && !Times->empty() && isConstant(Rest) &&
                addProduct(Whole, *Times, *Factor) && isConstant(*Times))
              return Whole;
          }
    }
    return Step;
  }

  /// The steps that are not constant, from the shortest to the longest.
  SmallVector<Polynomial> findStrides(const Array &A) {
    std::map<Monomial, Polynomial> ByLead;
    std::map<Monomial, int64_t> Depths;
    for (const Access &Own : A.Accesses)
      for (auto [Counter, Step] : split(Own.Offset).Steps) {
        if (isConstant(Step))
          continue;
        Step = findFactorLike(Step, *Own.I);
        Monomial Lead = leadOf(Step);
        if (Step.at(Lead) < 0)
          for (int64_t &Coefficient : make_second_range(Step))
            Coefficient = -Coefficient;
        if (auto [Known, IsNew] = ByLead.try_emplace(Lead, Step); isSmaller(Step, Known->second))
          Known->second = Step;
        Depths.try_emplace(Lead, findCountedLoop(Counter)->getLoopDepth());
      }
    SmallVector<Polynomial> Strides(make_second_range(ByLead));
    auto Rank = [&](const Polynomial &Stride) {
      Monomial Lead = leadOf(Stride);
      return std::tuple(Lead.size(), findField(Lead).value_or(-Depths.at(Lead)), Lead);
    };
    sort(Strides, [&](const auto &L, const auto &R) { return Rank(L) < Rank(R); });
    return Strides;
  }

  /// Fortran's descriptors give each stride in bytes, also the first, which is mostly one element.
  bool assumeUnitStride(Array &A) {
    SmallVector<Polynomial> Strides = findStrides(A);
    auto HasConstantStep = [&](const Access &Own) {
      return any_of(make_second_range(split(Own.Offset).Steps), isConstant);
    };
    if (Strides.empty() || any_of(A.Accesses, HasConstantStep) || Strides.front().size() != 1 ||
        Strides.front().begin()->second != 1 || !findField(leadOf(Strides.front())))
      return true;
    assume(Before.CreateICmpEQ(emit(Strides.front(), Before), Before.getInt64(A.ElementBytes)));
    IsUseful = true;
    return all_of(A.Accesses, [&](Access &Own) {
      std::optional<Polynomial> Simpler =
          substitute(Own.Offset, leadOf(Strides.front()).front(), makeConstant(A.ElementBytes));
      Own.Offset = Simpler.value_or(Polynomial());
      return Simpler.has_value();
    });
  }

  bool runsBackwards(const Polynomial &Subscript) const {
    return any_of(make_second_range(split(Subscript).Steps),
                  [](const Polynomial &Step) { return coefficientOf(Step, {}) < 0; });
  }

  bool findSubscripts(Access &Own, ArrayRef<Polynomial> Strides) {
    Own.Subscripts.assign(Strides.size() + 1, Own.Offset);
    Polynomial &Column = Own.Subscripts.front();
    for (size_t Dimension = Strides.size(); Dimension > 0; --Dimension) {
      std::optional<Polynomial> Quotient = divide(Column, Strides[Dimension - 1]);
      if (!Quotient)
        return false;
      Own.Subscripts[Dimension] = *Quotient;
    }
    // In a[n * i + (n - 1 - j)], the second n is no row.
    Polynomial Start = split(Column).Start;
    if (!Strides.empty() && runsBackwards(Column) && isConstant(Start) &&
        coefficientOf(Start, {}) <= 0)
      return addProduct(Column, Strides.front(), makeConstant(1)) &&
             addProduct(Own.Subscripts[1], makeConstant(-1), makeConstant(1));
    return true;
  }

  /// Moves one dimension's subscripts so that they start at 0, as far as that is known. Returns by
  /// how much. Polly then needs no size for a lower bound or for the start of a thread's chunk.
  std::optional<Polynomial> rebase(Array &A, unsigned Dimension) {
    std::set<Polynomial> Starts;
    int64_t Least = INT64_MAX;
    bool HasRows = Dimension + 1 < A.Accesses.front().Subscripts.size();
    for (const Access &Own : A.Accesses) {
      Affine Parts = split(Own.Subscripts[Dimension]);
      if (!all_of(make_second_range(Parts.Steps), isConstant))
        return std::nullopt;
      Least = std::min(Least, coefficientOf(Parts.Start, {}));
      Parts.Start.erase(Monomial());
      Starts.insert(Parts.Start);
    }
    if (HasRows && (Starts.size() > 1 || any_of(A.Accesses, [&](const Access &Own) {
                      return runsBackwards(Own.Subscripts[Dimension]);
                    })))
      return Polynomial();
    Polynomial Shift = Starts.size() == 1 ? *Starts.begin() : Polynomial();
    IsUseful |= HasRows && !Shift.empty();
    if (!addProduct(Shift, makeConstant(Least), makeConstant(1)) ||
        !all_of(A.Accesses, [&](Access &Own) {
          return addProduct(Own.Subscripts[Dimension], Shift, makeConstant(-1));
        }))
      return std::nullopt;
    return Shift;
  }

  static bool scaleDown(Array &A, unsigned Dimension, int64_t Bytes) {
    for (Access &Own : A.Accesses)
      for (int64_t &Coefficient : make_second_range(Own.Subscripts[Dimension])) {
        if (Coefficient % Bytes != 0)
          return false;
        Coefficient /= Bytes;
      }
    return true;
  }

  // Writing the new addresses.

  /// Polly tests only arrays with different bases against each other.
  bool mayOverwriteWatched(const Array &A) {
    return any_of(A.Accesses, [](const Access &Own) { return isa<StoreInst>(Own.I); }) &&
           any_of(make_first_range(Assumed.Watched),
                  [&](Value *Address) { return SE.getPointerBase(SE.getSCEV(Address)) == A.Base; });
  }

  bool rewriteArray(Array &A) {
    auto Moves = [&](const Access &Own) { return !split(Own.Offset).Steps.empty(); };
    if (none_of(A.Accesses, Moves) && !mayOverwriteWatched(A))
      return true;
    // One access may use a stride in bytes, and another the same in elements.
    for (const auto &[Stride, Elements] : InBytes)
      for (Access &Own : A.Accesses)
        Own.Offset = substitute(Own.Offset, Stride, Elements).value_or(Own.Offset);
    if (!assumeUnitStride(A))
      return false;
    SmallVector<Polynomial> Strides = findStrides(A);
    if (!all_of(A.Accesses, [&](Access &Own) { return findSubscripts(Own, Strides); }))
      return false;
    Polynomial Origin;
    for (unsigned Dimension : seq(Strides.size() + 1)) {
      std::optional<Polynomial> Shift = rebase(A, Dimension);
      if (!Shift ||
          !addProduct(Origin, *Shift, Dimension ? Strides[Dimension - 1] : makeConstant(1)))
        return false;
    }
    if (!scaleDown(A, 0, A.ElementBytes))
      return false;
    SmallVector<Value *> Lengths;
    for (auto [Dimension, Stride] : enumerate(Strides))
      Lengths.push_back(
          emitLength(Stride, Dimension ? Strides[Dimension - 1] : makeConstant(A.ElementBytes)));
    Value *Base = Before.CreatePtrAdd(expand(A.Base), emit(Origin, Before));
    replaceAddresses(A, Before.CreateFreeze(Base), Lengths);
    return true;
  }

  bool rewriteTable(Array &A) {
    for (Access &Own : A.Accesses)
      Own.Subscripts = {Own.Offset, Own.Entry};
    std::optional<Polynomial> Origin = rebase(A, 0), First = rebase(A, 1);
    int64_t Step = 0;
    for (const Access &Own : A.Accesses)
      for (int64_t Coefficient : make_second_range(Own.Subscripts[1]))
        Step = std::gcd(Step, Coefficient);
    if (!Origin || !First || Step == 0 || !scaleDown(A, 0, A.ElementBytes) ||
        !scaleDown(A, 1, Step))
      return false;
    AllocaInst *StandIn =
        IRBuilder<>(&F.getEntryBlock(), F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca())
            .CreateAlloca(Before.getInt8Ty());
    Assumed.Tables.push_back({StandIn, Before.CreatePtrAdd(expand(A.Base), emit(*First, Before)),
                              Step, emit(*Origin, Before), A.ElementBytes, A.Length});
    replaceAddresses(A, StandIn, {Assumed.Pitch});
    if (A.Length) {
      auto *Address = cast<GetElementPtrInst>(getLoadStorePointerOperand(A.Accesses.front().I));
      auto *Sum = cast<Instruction>(Address->getOperand(1));
      Assumed.Tables.back().Row = cast<Instruction>(Sum->getOperand(0));
    }
    return IsUseful = true;
  }

  /// How many times \p Inner goes into \p Outer.
  Value *emitLength(const Polynomial &Outer, const Polynomial &Inner) {
    Polynomial Rest = Outer;
    std::optional<Polynomial> Quotient = divide(Rest, Inner);
    bool IsExact = Quotient && Rest.empty();
    IsUseful |= !IsExact || Quotient->size() > 1;
    Value *&Length =
        Lengths[IsExact ? std::pair(*Quotient, makeConstant(1)) : std::pair(Outer, Inner)];
    if (Length)
      return Length;
    Value *Computed = IsExact ? emit(*Quotient, Before) : emitQuotient(Outer, Inner);
    Length = Before.CreateFreeze(Computed);
    Assumed.Meanings[Length] = Computed;
    return Length;
  }

  Value *emitQuotient(const Polynomial &Outer, const Polynomial &Inner) {
    Value *Dividend = emit(Outer, Before), *Divisor = emit(Inner, Before), *Safe = Divisor;
    if (!isConstant(Inner))
      Safe = Before.CreateBinaryIntrinsic(Intrinsic::smax, Before.CreateFreeze(Divisor),
                                          Before.getInt64(1));
    Value *Quotient = Before.CreateSDiv(Dividend, Safe);
    assume(Before.CreateICmpEQ(Before.CreateMul(Quotient, Divisor), Dividend));
    return Quotient;
  }

  void replaceAddresses(const Array &A, Value *Base, ArrayRef<Value *> Lengths) {
    for (const Access &Own : A.Accesses) {
      IRBuilder<> B(Own.I);
      Value *Index = emit(Own.Subscripts.back(), B);
      for (size_t Dimension = Lengths.size(); Dimension-- > 0;)
        Index =
            B.CreateAdd(B.CreateMul(Index, Lengths[Dimension]), emit(Own.Subscripts[Dimension], B));
      Use &Address = Own.I->getOperandUse(isa<StoreInst>(Own.I));
      Address = B.CreateGEP(ArrayType::get(B.getInt8Ty(), A.ElementBytes), Base, Index);
    }
  }

  std::vector<Array> Arrays;
  std::map<std::pair<Polynomial, Polynomial>, Value *> Lengths;
};

} // namespace

Rewritten pollyufc::rewriteSubscripts(Loop &Root, Instruction *At, FunctionAnalysisManager &FAM,
                                      Premises &Assumed) {
  return Rewriter(Root, At, FAM, Assumed).run();
}
