#include "plugin/loops/Addresses.h"

#include "plugin/loops/Edges.h"
#include "plugin/support/Expressions.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"

#include <numeric>

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr unsigned MaxIndirections = 3;
constexpr size_t MaxSources = 256, MaxWebSize = 16;
constexpr unsigned ShortLoopTrips = 64;
constexpr int64_t PointerBytes = 8;

Instruction *getInstruction(const SCEV *S) {
  const auto *Unknown = dyn_cast<SCEVUnknown>(S);
  return Unknown ? dyn_cast<Instruction>(Unknown->getValue()) : nullptr;
}

/// What the loop hands to its next iteration in \p Phi.
enum class Carried { Other, Swapped, Advanced };

Carried classify(PHINode &Phi, const Loop &Root) {
  SmallSetVector<Value *, MaxWebSize> Web;
  Web.insert(&Phi);
  bool Advances = false;
  for (size_t Next = 0; Next < Web.size() && Web.size() < MaxWebSize; ++Next) {
    auto *I = dyn_cast<Instruction>(Web[Next]);
    if (!I || !Root.contains(I))
      continue;
    if (isa<PHINode, SelectInst>(I)) {
      Web.insert_range(drop_begin(I->operand_values(), isa<SelectInst>(I)));
    } else if (isa<GetElementPtrInst, SExtInst, ZExtInst, TruncInst>(I) ||
               I->getOpcode() == Instruction::Add) {
      Advances = true;
      // LLVM may put the step of m += (x > 0) first.
      bool StepIsFirst = I->isBinaryOp() && isa<ZExtInst, LoadInst>(I->getOperand(0));
      Web.insert(I->getOperand(StepIsFirst));
    } else {
      return Carried::Other;
    }
  }
  if (Web.size() >= MaxWebSize)
    return Carried::Other;
  return Advances ? Carried::Advanced : Carried::Swapped;
}

class Resolver {
public:
  Resolver(AccessFacts &Out, LoopFacts &Facts, LoopContext &Ctx, unsigned Depth)
      : Out(Out), Facts(Facts), Ctx(Ctx), SE(Ctx.SE), Depth(Depth) {}

  bool run() {
    const SCEV *Address = chooseArray(Facts.settle(SE.getSCEV(Out.Pointer), Out.Block, Ctx));
    if (isTooLarge(Address))
      return false;
    Out.Base = SE.getPointerBase(Address);
    Out.Array = identify(Out.Base, 0);
    Polynomial Exact = Ctx.Math.convert(SE.removePointerBase(Address));
    Polynomial Offset = ignoreEdges(Exact, Out.Block, Facts, Ctx);
    Facts.IsUpperBound |= Offset != Exact;
    for (const auto &Term : Offset)
      (isRegular(Term.first) ? Out.OffsetBytes : Irregular).insert(Term);
    if (Out.Array && Irregular.empty())
      return true;
    Facts.IsEstimate = true;
    return Facts.Root && estimate();
  }

private:
  bool estimate() {
    SmallVector<const SCEV *> Moving;
    if (!Out.Array)
      Moving.push_back(Out.Base);
    for (const auto &Term : Irregular)
      for (Atom A : Term.first)
        if (!Facts.isSize(A, Ctx))
          Moving.push_back(Ctx.Math.valueOf(A));
    Loops = findVariation(Moving, Out.Block, Facts, Ctx).Loops;
    if (Loops.empty())
      Loops.push_back(Ctx.LI.getLoopFor(Out.Block));
    bool HasFixedBase = Out.Array;
    std::optional<Polynomial> Row = Moving.size() == 1 ? findRow(Moving.front()) : std::nullopt;
    if (!Out.Array)
      Out.Array = Out.Base;
    if (addPackedRows(Row) || (Moving.size() == 1 && addCursor(Moving.front())))
      return true;
    if (Row && !HasFixedBase && (hasCounter(Out.OffsetBytes) || Depth > 0)) {
      addProduct(*Row, {{{Algebra::RowPitch}, PointerBytes}});
      return true;
    }
    makeIndirect(HasFixedBase);
    return Facts.Team || !Facts.Lengths.empty() || countLongLoopsBelow(*Loops.back()) < 2;
  }

  /// Arrays that swap their roles, or of which each iteration takes one, move as much data as if
  /// the first always kept its role.
  const SCEV *chooseArray(const SCEV *Address) {
    for (unsigned Count = 0; Count < MaxIndirections && !isTooLarge(Address); ++Count) {
      const SCEV *Base = SE.getPointerBase(Address);
      Instruction *Choice = Facts.Root ? getInstruction(Base) : nullptr;
      Value *First = Choice && Facts.Root->contains(Choice) ? findFirstChoice(*Choice) : nullptr;
      if (!First)
        break;
      Facts.IsEstimate = true;
      Address = SE.getAddExpr(Facts.settle(SE.getSCEV(First), Out.Block, Ctx),
                              SE.removePointerBase(Address));
    }
    return Address;
  }

  Value *findFirstChoice(Instruction &Choice) const {
    if (isa<SelectInst>(Choice))
      return Choice.getOperand(isa<ConstantPointerNull>(Choice.getOperand(1)) ? 2 : 1);
    auto *Phi = dyn_cast<PHINode>(&Choice);
    const Loop *L = Ctx.LI.getLoopFor(Choice.getParent());
    if (!Phi || !L->contains(Out.Block))
      return nullptr;
    if (L->getHeader() == Phi->getParent())
      return classify(*Phi, *Facts.Root) == Carried::Swapped
                 ? Phi->getIncomingValueForBlock(L->getLoopPreheader())
                 : nullptr;
    Value *First = Phi->getIncomingValue(0);
    auto *Source = dyn_cast<Instruction>(First);
    const Loop *Inner = Source ? Ctx.LI.getLoopFor(Source->getParent()) : nullptr;
    return Inner && !Inner->contains(Out.Block) ? nullptr : First;
  }

  /// A pointer that is loaded again and again from one place, as a container's is, stays one
  /// array. Null where \p Base may be another array in each iteration.
  const SCEV *identify(const SCEV *Base, unsigned Steps) {
    auto *Load = dyn_cast_or_null<LoadInst>(getInstruction(Base));
    if (Load && Steps < MaxIndirections && !isTooLarge(SE.getSCEV(Load->getPointerOperand()))) {
      const SCEV *Slot = SE.getSCEV(Load->getPointerOperand());
      const SCEV *Offset = SE.removePointerBase(Slot);
      const SCEV *Holder = identify(SE.getPointerBase(Slot), Steps + 1);
      if (Holder && Ctx.isKnownAt(Offset, Facts.Entry))
        return Ctx.LoadedPointers.try_emplace({Holder, Offset}, Base).first->second;
    }
    return Ctx.isKnownAt(Base, Facts.Entry) ? Base : nullptr;
  }

  /// A product of sizes, times at most one affine factor.
  bool isRegular(const Monomial &Product) const {
    std::set<Atom> Unused;
    return Facts.isAffine({{Facts.varyingPart(Product, Ctx), 1}}, Out.Block, Ctx, Unused);
  }

  bool hasCounter(const Polynomial &P) const {
    return any_of(P, [&](const auto &Term) { return !Facts.varyingPart(Term.first, Ctx).empty(); });
  }

  /// Where \p Start is loaded from a table, its place there: i + 1 for rows[i + 1]. All pointers
  /// in one field of a table's entries are one array.
  std::optional<Polynomial> findRow(const SCEV *Start) {
    auto *Load = dyn_cast_or_null<LoadInst>(getInstruction(Start));
    if (!Load || Depth == MaxIndirections)
      return std::nullopt;
    AccessFacts Table{Load->getPointerOperand(), Out.Block, PointerBytes, /*IsWrite=*/false};
    if (!Resolver(Table, Facts, Ctx, Depth + 1).run())
      return std::nullopt;
    int64_t Step = 0, Constant = 0;
    Polynomial Row;
    for (const auto &[Product, Coefficient] : Table.OffsetBytes)
      if (hasCounter({{Product, 1}}))
        Step = std::gcd(Step, Row[Product] = Coefficient);
      else if (Product.empty())
        Constant = Coefficient;
    int64_t Field = Step ? mod(Constant, Step) : Constant;
    if (!Out.Array)
      Out.Array =
          Ctx.LoadedPointers
              .try_emplace({Table.Array, SE.getConstant(APInt(63, Field, true, true))}, Start)
              .first->second;
    if (!Step || !Table.IndexLoops.empty())
      return std::nullopt;
    if (Constant != Field && any_of(Row, [](const auto &Term) { return Term.first.size() == 1; }))
      Row[{}] = Constant - Field;
    for (auto &Term : Row)
      Term.second /= Step;
    return Row;
  }

  void addProduct(const Polynomial &Left, const Polynomial &Right) {
    if (Polynomial Sum = Out.OffsetBytes; pollyufc::addProduct(Sum, Left, Right))
      Out.OffsetBytes = std::move(Sum);
  }

  /// The bytes that the address covers in one run of \p L, whose length is a mean.
  Polynomial findExtent(const Loop &L) {
    Atom Counter = Ctx.Math.counterOf(L);
    Polynomial Walk;
    for (const auto &[Product, Coefficient] : Out.OffsetBytes)
      if (is_contained(Product, Counter))
        Walk[Product] = std::abs(Coefficient);
    return substitute(Walk, Counter, {{{Facts.Lengths.lookup(&L).Mean}, 1}}).value_or(Polynomial());
  }

  /// Rows of varying length lie one after the other, as val[start[i] + k] and most rows[i][k] do.
  /// A stride that varies with their length, as in the passes of an FFT, is the mean length too.
  bool addPackedRows(const std::optional<Polynomial> &Row) {
    Polynomial Extent = Out.MeanBytes;
    for (const Loop *L = Ctx.LI.getLoopFor(Out.Block); L != Loops.back() && Extent.empty();
         L = L->getParentLoop())
      if (Facts.Lengths.contains(L))
        Extent = findExtent(*L);
    if (!Extent.empty())
      addProduct(Row.value_or(Polynomial{{{Ctx.Math.counterOf(*Loops.back())}, 1}}), Extent);
    return !Extent.empty();
  }

  /// An index or a pointer that only some iterations advance, as in out[count++], counts as a
  /// stream. Where an inner loop walks on from it, each run of that loop is a row.
  bool addCursor(const SCEV *Cursor) {
    auto *Phi = dyn_cast_or_null<PHINode>(getInstruction(Cursor));
    const Loop *L = Phi ? Ctx.LI.getLoopFor(Phi->getParent()) : nullptr;
    if (!L || !Facts.Root->contains(L) || !L->contains(Out.Block) ||
        classify(*Phi, *Facts.Root) != Carried::Advanced)
      return false;
    int64_t Step = Irregular.empty() ? Out.Bytes : Irregular.begin()->second;
    if (hasCounter(Out.OffsetBytes))
      L = Loops.back();
    addProduct({{{Ctx.Math.counterOf(*L)}, 1}},
               hasCounter(Out.OffsetBytes) ? Polynomial{{{Algebra::RowPitch}, PointerBytes}}
                                           : Polynomial{{{}, Step}});
    // Each run of an inner loop goes on where the last one ended.
    for (const Loop *Outer : Loops)
      if (Outer != L && Outer->contains(L) && Outer == L->getParentLoop())
        addProduct({{{Ctx.Math.counterOf(*Outer)}, 1}}, {{{Algebra::RowPitch}, PointerBytes}});
    return true;
  }

  /// What the index's loops add is part of the sampled addresses.
  void makeIndirect(bool HasFixedBase) {
    Out.IndexLoops = Loops;
    Out.Index = Irregular;
    if (!HasFixedBase)
      Out.Index[{Ctx.Math.intern(Out.Base)}] = 1;
    auto InIndex = [&](Atom A) {
      const Loop *Counted = Ctx.Math.findCountedLoop(A);
      return !Counted || is_contained(Loops, Counted);
    };
    for (const auto &Term : Polynomial(Out.OffsetBytes))
      if (any_of(Facts.varyingPart(Term.first, Ctx), InIndex))
        Out.Index.insert(Out.OffsetBytes.extract(Term.first));
  }

  unsigned countLongLoopsBelow(const Loop &Outer) const {
    unsigned Count = 0;
    for (const Loop *L = Ctx.LI.getLoopFor(Out.Block); L != &Outer; L = L->getParentLoop())
      Count += !isShort(*L, SE);
    return Count;
  }

  AccessFacts &Out;
  LoopFacts &Facts;
  LoopContext &Ctx;
  ScalarEvolution &SE;
  unsigned Depth;
  /// The terms of the offset that are not affine, and the loops that change them or the base.
  Polynomial Irregular;
  SmallVector<const Loop *, 2> Loops;
};

} // namespace

bool pollyufc::isShort(const Loop &L, ScalarEvolution &SE) {
  return SE.getSmallConstantMaxTripCount(&L) - 1 < ShortLoopTrips;
}

Variation pollyufc::findVariation(ArrayRef<const SCEV *> Values, const BasicBlock *User,
                                  const LoopFacts &Facts, LoopContext &Ctx) {
  SmallSetVector<Instruction *, 16> Sources;
  SmallPtrSet<const Loop *, 4> Changing;
  auto Add = [&](Value *V) {
    if (auto *I = dyn_cast<Instruction>(V); I && Facts.Root->contains(I))
      Sources.insert(I);
  };
  for (const SCEV *S : Values)
    SCEVExprContains(S, [&](const SCEV *Part) {
      if (const auto *Counter = dyn_cast<SCEVAddRecExpr>(Part))
        Changing.insert(Counter->getLoop());
      else if (const auto *Unknown = dyn_cast<SCEVUnknown>(Part))
        Add(Unknown->getValue());
      return false;
    });
  Variation Result;
  for (size_t Next = 0; Next < std::min(Sources.size(), MaxSources); ++Next) {
    Instruction *I = Sources[Next];
    Result.HasLoad |= isa<LoadInst>(I) && !Facts.Root->hasLoopInvariantOperands(I);
    if ((isa<PHINode>(I) && Ctx.LI.isLoopHeader(I->getParent())) || I->mayHaveSideEffects())
      Changing.insert(Ctx.LI.getLoopFor(I->getParent()));
    for_each(I->operand_values(), Add);
  }
  for (const Loop *L = Ctx.LI.getLoopFor(User); L && Facts.Root->contains(L);
       L = L->getParentLoop())
    if (Changing.contains(L) &&
        !all_of(Values, [&](const SCEV *S) { return Ctx.SE.isLoopInvariant(S, L); }))
      Result.Loops.insert(Result.Loops.begin(), L);
  return Result;
}

bool pollyufc::resolveAddress(AccessFacts &Access, LoopFacts &Facts, LoopContext &Ctx) {
  if (!Resolver(Access, Facts, Ctx, 0).run())
    return false;
  for (const auto &Term : Access.OffsetBytes) {
    Monomial Varying = Facts.varyingPart(Term.first, Ctx);
    for (Atom A : Term.first)
      if (!is_contained(Varying, A) && A != Algebra::RowPitch)
        (Varying.empty() ? Facts.Shifts : Facts.Sizes).insert(A);
    Facts.isAffine({{Varying, 1}}, Access.Block, Ctx, Facts.Sizes);
  }
  return true;
}
