#include "plugin/polly/PremiseTests.h"

#include "plugin/emit/Calls.h"
#include "plugin/polly/NewCode.h"

#include "polly/ScopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

extern "C" {
#include "client/rows.h"
}

using namespace llvm;
using namespace pollyufc;
using polly::ScopArrayInfo;

/// Their descriptions lie in the frame.
static constexpr size_t MaxArrays = 24;

PremiseTests::PremiseTests(polly::Scop &S, const Premises &Assumed, const isl::set &Sizes)
    : S(S), Assumed(Assumed), Box(Sizes), Defined(isl::set::universe(Sizes.get_space())) {
  for (const IndexRange &Range : Assumed.Ranges)
    for (BasicBlock *Header : make_first_range(Range.Steps)) {
      IsPossible &= S.isDomainDefined(Header);
      if (!IsPossible || LastIterations.contains(Header))
        continue;
      isl::set Domain = S.getDomainConditions(Header);
      LastIterations[Header] =
          restrict(isl_set_dim_max(Domain.copy(), isl_set_dim(Domain.get(), isl_dim_set) - 1));
    }
  for (const ScopArrayInfo *Array : S.arrays())
    if (!Assumed.Tables.empty() && Array->isArrayKind())
      findExtent(*Array);
  IsPossible &= (Extents.empty() || Extents.size() + Assumed.Watched.size() <= MaxArrays) &&
                !Defined.is_null() &&
                count_if(Extents, [](const Extent &Own) { return Own.Table; }) ==
                    ptrdiff_t(Assumed.Tables.size());
}

isl::pw_aff PremiseTests::restrict(isl_pw_aff *Bound) {
  isl::pw_aff Simple = isl::manage(Bound).coalesce();
  IsPossible &= isl_pw_aff_involves_nan(Simple.get()) == isl_bool_false;
  Defined = Defined.intersect(Simple.domain()).coalesce();
  return Simple;
}

static isl::set rowsOf(const isl::set &Elements) {
  return Elements.project_out(isl::dim::set, 1, isl_set_dim(Elements.get(), isl_dim_set) - 1);
}

void PremiseTests::findExtent(const ScopArrayInfo &Array) {
  auto Table =
      find_if(Assumed.Tables, [&](const RowTable &Own) { return Own.Array == Array.getBasePtr(); });
  Extent Found{&Array, Table == Assumed.Tables.end() ? nullptr : &*Table, false, {}};
  isl::set Elements, Certain;
  for (polly::ScopStmt &Stmt : S)
    for (polly::MemoryAccess *Access : Stmt)
      if (Access->getOriginalScopArrayInfo() == &Array) {
        isl::set Own = Stmt.getDomain().apply(Access->getAccessRelation());
        Elements = Elements.is_null() ? Own : Elements.unite(Own);
        if (Access->getAccessInstruction()->getParent() == Stmt.getEntryBlock())
          Certain = Certain.is_null() ? Own : Certain.unite(Own);
        Found.IsWritten |= Access->isWrite();
      }
  // Polly has already dropped the statements that only read.
  if (Found.Table && Table->Row && S.isDomainDefined(Table->Row->getParent())) {
    BasicBlock *Block = Table->Row->getParent();
    isl::pw_aff Row = S.getPwAffOnly(S.getSE()->getSCEV(Table->Row->getOperand(0)), Block);
    Certain = Elements = S.getDomainConditions(Block)
                             .apply(isl::manage(isl_map_from_pw_aff(Row.release())))
                             .add_dims(isl::dim::set, 1)
                             .fix_si(isl::dim::set, 1, 0);
  }
  if (Elements.is_null())
    return;
  // The test reads a table's entries. Behind a branch on data, there may be no table at all.
  IsPossible &=
      !Found.Table || (!Certain.is_null() && rowsOf(Elements).is_subset(rowsOf(Certain)).is_true());
  Elements = Elements.remove_divs().coalesce();
  for (unsigned Dimension : seq(isl_set_dim(Elements.get(), isl_dim_set)))
    Found.Bounds.emplace_back(restrict(isl_set_dim_min(Elements.copy(), Dimension)),
                              restrict(isl_set_dim_max(Elements.copy(), Dimension)));
  if (Found.Table && !Table->Length)
    IsPossible &= Array.getNumberOfDimensions() == 2 &&
                  Array.getDimensionSize(1) == S.getSE()->getSCEV(Assumed.Pitch) &&
                  Array.getElemSizeInBytes() == Table->ElementBytes;
  Extents.push_back(std::move(Found));
}

Value *PremiseTests::emitRanges(IRBuilderBase &B, SizeExpressions &Sizes) {
  SmallVector<Value *> Tests = Assumed.Tests;
  Tests.push_back(Sizes.test(Defined, Box));
  DenseMap<const BasicBlock *, Value *> Last;
  for (const IndexRange &Range : Assumed.Ranges) {
    Value *Least = Range.Start, *Most = Range.Start;
    for (auto [Header, Step] : Range.Steps) {
      if (!Last.contains(Header))
        Last[Header] = Sizes.compute(LastIterations.at(Header), Defined);
      Value *Span = emitChecked(B, /*IsSum=*/false, Step, Last[Header], Tests);
      auto Add = [&](Value *Sum, Intrinsic::ID Side) {
        return emitChecked(B, /*IsSum=*/true, Sum,
                           B.CreateBinaryIntrinsic(Side, Span, B.getInt64(0)), Tests);
      };
      Least = Add(Least, Intrinsic::smin);
      Most = Add(Most, Intrinsic::smax);
    }
    Tests.push_back(B.CreateFreeze(B.CreateAnd(B.CreateICmpSGE(Least, B.getInt64(Range.Least)),
                                               B.CreateICmpSLE(Most, B.getInt64(Range.Most)))));
  }
  return B.CreateAnd(Tests);
}

/// The members of a pollyufc_rows.
SmallVector<Value *, 6> PremiseTests::emitRows(const Extent &Own, IRBuilderBase &B,
                                               SizeExpressions &Sizes) {
  Instruction *At = &*B.GetInsertPoint();
  Value *Kind = B.getInt64(Own.IsWritten ? POLLYUFC_ROWS_WRITTEN : POLLYUFC_ROWS_READ);
  Value *First = B.getInt64(0), *Last = First, *One = B.getInt64(1);
  for (unsigned Dimension = Own.Table ? 1 : 0; Dimension < Own.Bounds.size(); ++Dimension) {
    Value *Length = One;
    if (Dimension > 0 && !Own.Table)
      Length =
          B.CreateSExt(expandBefore(S, Own.Array->getDimensionSize(Dimension), At), B.getInt64Ty());
    auto [Least, Most] = Own.Bounds[Dimension];
    First = B.CreateAdd(B.CreateMul(First, Length), Sizes.compute(Least, Defined));
    Last = B.CreateAdd(B.CreateMul(Last, Length), Sizes.compute(Most, Defined));
  }
  auto Count = [&](Value *From, Value *To) { return B.CreateAdd(B.CreateSub(To, From), One); };
  Value *Element = B.getInt64(Own.Array->getElemSizeInBytes());
  Value *Offset = B.CreateMul(First, Element), *Bytes = B.CreateMul(Count(First, Last), Element);
  if (!Own.Table)
    return {Kind,          expandBefore(S, S.getSE()->getSCEV(Own.Array->getBasePtr()), At),
            B.getInt64(0), One,
            Offset,        Bytes};

  Value *Step = B.getInt64(Own.Table->Step), *Top = Sizes.compute(Own.Bounds[0].first, Defined);
  Value *Entries = B.CreatePtrAdd(Own.Table->Entries, B.CreateMul(Top, Step));
  Value *Rows = Count(Top, Sizes.compute(Own.Bounds[0].second, Defined));
  if (const std::optional<RowLength> &Length = Own.Table->Length)
    return {B.getInt64(POLLYUFC_ROWS_OF_ONE_LENGTH), Entries,      Step, Rows,
            B.getInt64(Length->EndOffset),           Length->Bytes};
  return {Kind, Entries, Step, Rows, B.CreateAdd(Own.Table->Origin, Offset), Bytes};
}

bool PremiseTests::emit() {
  bool Fits = true;
  addLaterTest(S, [&](IRBuilderBase &B, SizeExpressions &Sizes) {
    Value *Passes = emitRanges(B, Sizes);
    Fits &= Sizes.haveFitted();
    return Passes;
  });
  if (!Extents.empty())
    addLaterTest(S, [&](IRBuilderBase &B, SizeExpressions &Sizes) {
      SmallVector<Value *> Words;
      for (const Extent &Own : Extents)
        append_range(Words, emitRows(Own, B, Sizes));
      for (auto [Address, Bytes] : Assumed.Watched)
        Words.append({B.getInt64(POLLYUFC_ROWS_READ), B.CreateFreeze(Address), B.getInt64(0),
                      B.getInt64(1), B.getInt64(0), B.getInt64(Bytes)});
      Fits &= Sizes.haveFitted();
      return B.CreateIsNotNull(
          emitRowTest(B, Words, Extents.size() + Assumed.Watched.size(), Assumed.Iterations));
    });
  return Fits;
}
