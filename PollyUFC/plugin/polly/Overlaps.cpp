// Polly's own alias groups cannot be relied on. They keep one access for each pointer, however many
// statements use it. They are split by domain, so that an array may lose its partners. And they
// take what alias analysis says of one iteration to hold between any two.
#include "plugin/polly/Overlaps.h"

#include "plugin/polly/Options.h"
#include "plugin/polly/Premises.h"
#include "plugin/polly/Tuning.h"
#include "plugin/region/Session.h"

#include "polly/ScopInfo.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace pollyufc;
using polly::Scop;
using polly::ScopArrayInfo;

namespace {

/// Those of twenty arrays that are all written.
constexpr size_t MaxPairs = 190;
/// The ends of a set with more pieces are those of its hull.
constexpr int MaxPieces = 8;

/// All that a SCoP accesses of one array.
struct Range {
  isl::set Elements;
  bool IsWritten = false, IsWatched = false;
  SmallSetVector<MemoryLocation, 2> Places;
  std::optional<Scop::MinMaxAccessTy> Ends;
};

/// It stands for an early load, which no store may reach. Polly may have dropped its statement.
bool isWatched(const Scop &S, const Instruction &I) {
  const auto *Address = dyn_cast_or_null<Instruction>(getLoadStorePointerOperand(&I));
  return isa<LoadInst>(I) && I.use_empty() && (!Address || !S.contains(Address));
}

class Ranges {
public:
  Ranges(Scop &S, ArrayRef<RowTable> Tables) : S(S), Tables(Tables) {}

  bool collect() {
    for (polly::ScopStmt &Stmt : S)
      for (polly::MemoryAccess *Access : Stmt)
        if (Access->isArrayKind() && !isWatched(S, *Access->getAccessInstruction()))
          add(*Access->getScopArrayInfo(), *Access->getAccessInstruction(), Access->isWrite(),
              Stmt.getDomain().apply(Access->getAccessRelation()));
    for (BasicBlock *Block : S.blocks())
      for (Instruction &I : *Block)
        if (isWatched(S, I) && runs(*Block) && !addWatched(cast<LoadInst>(I)))
          return false;
    return true;
  }

  /// Each written range makes a group with those that it may overlap.
  bool addGroups(AAResults &AA) {
    size_t Pairs = 0;
    for (Range &Own : make_second_range(All)) {
      Scop::MinMaxVectorTy Others;
      for (Range &Other : make_second_range(All))
        if (Own.IsWritten && (!Other.IsWritten || &Own < &Other) && mayOverlap(Own, Other, AA))
          Others.push_back(findEnds(Other));
      Pairs += Others.size();
      if (Pairs > MaxPairs)
        return false;
      if (Others.empty())
        continue;
      Scop::MinMaxVectorTy Written{findEnds(Own)};
      S.addAliasGroup(Written, Others);
    }
    return true;
  }

private:
  bool runs(BasicBlock &Block) const {
    return !S.isDomainDefined(&Block) || !S.getDomainConditions(&Block).is_empty().is_true();
  }

  void add(const ScopArrayInfo &Array, Instruction &Access, bool Writes, const isl::set &Elements) {
    if (any_of(Tables, [&](const RowTable &Table) { return Table.Array == Array.getBasePtr(); }))
      return;
    bool IsWatched = isWatched(S, Access);
    Range &Own = All[{&Array, IsWatched}];
    Own.Elements = Own.Elements.is_null() ? Elements : Own.Elements.unite(Elements);
    Own.IsWritten |= Writes;
    Own.IsWatched = IsWatched;
    Own.Places.insert(MemoryLocation::getBeforeOrAfter(Array.getBasePtr(), Access.getAAMetadata()));
  }

  bool addWatched(LoadInst &Load) {
    ScalarEvolution &SE = *S.getSE();
    const SCEV *Address =
        SE.getSCEVAtScope(Load.getPointerOperand(), S.getLI()->getLoopFor(Load.getParent()));
    const auto *Base = dyn_cast<SCEVUnknown>(SE.getPointerBase(Address));
    const auto *Offset = dyn_cast<SCEVConstant>(SE.removePointerBase(Address));
    const ScopArrayInfo *Array =
        Base ? S.getScopArrayInfoOrNull(Base->getValue(), polly::MemoryKind::Array) : nullptr;
    if (!Array || !Offset || !Offset->getAPInt().isSignedIntN(31))
      return false;
    int64_t First = Offset->getAPInt().getSExtValue(), Bytes = Array->getElemSizeInBytes();
    int64_t Last = First + Load.getDataLayout().getTypeStoreSize(Load.getType()) - 1;
    unsigned Column = Array->getNumberOfDimensions() - 1;
    isl::set Elements = isl::set::universe(Array->getSpace());
    for (unsigned Dimension : seq(Column))
      Elements = Elements.fix_si(isl::dim::set, Dimension, 0);
    Elements = Elements.lower_bound_si(isl::dim::set, Column, divideFloorSigned(First, Bytes));
    Elements = isl::manage(isl_set_upper_bound_si(Elements.release(), isl_dim_set, Column,
                                                  divideFloorSigned(Last, Bytes)));
    add(*Array, Load, /*Writes=*/false, Elements);
    return true;
  }

  /// In C and C++, a store may give allocated memory another type. So types show that a load needs
  /// no earlier store, but not that a store may pass an earlier access.
  bool mayOverlap(const Range &Written, const Range &Other, AAResults &AA) const {
    for (MemoryLocation Place : Written.Places) {
      if (!Other.IsWatched && !isFortran(*S.getFunction().getParent()))
        Place.AATags.TBAA = nullptr;
      if (any_of(Other.Places, [&](const MemoryLocation &At) { return !AA.isNoAlias(Place, At); }))
        return true;
    }
    return false;
  }

  /// The first element, and the one after the last.
  Scop::MinMaxAccessTy findEnds(Range &Own) const {
    if (Own.Ends)
      return *Own.Ends;
    isl::set Elements = Own.Elements.align_params(S.getParamSpace()).remove_divs().coalesce();
    if (isl_set_n_basic_set(Elements.get()) > MaxPieces)
      Elements = Elements.simple_hull();
    isl::pw_multi_aff Last = Elements.lexmax_pw_multi_aff().coalesce();
    if (Last.is_null())
      return {};
    int Column = isl_pw_multi_aff_dim(Last.get(), isl_dim_out) - 1;
    isl::pw_aff Beyond = Last.at(Column).add_constant(1);
    Last = isl::manage(isl_pw_multi_aff_set_pw_aff(Last.release(), Column, Beyond.release()));
    return Own.Ends.emplace(Elements.lexmin_pw_multi_aff().coalesce(), Last);
  }

  Scop &S;
  ArrayRef<RowTable> Tables;
  /// By the array, and by whether it is only watched.
  MapVector<std::pair<const ScopArrayInfo *, unsigned>, Range> All;
};

} // namespace

/// Polly detects the region once more, and must not refuse it for want of its own test.
Scop *pollyufc::buildScop(polly::ScopInfo &Scops, const Region &R) {
  SaveAndRestore PollysOwn(polly::PollyUseRuntimeAliasChecks, false);
  SaveAndRestore Ignores(getPollyOption<bool>("polly-ignore-aliasing").getValue(), true);
  return Scops.getScop(&R);
}

bool pollyufc::testOverlaps(Scop &S, ArrayRef<RowTable> Tables, AAResults &AA) {
  if (!polly::PollyUseRuntimeAliasChecks)
    return true;
  pollyufc_quota Step = pollyufc_step_begin(S.getIslCtx().get(), 0);
  Ranges Found(S, Tables);
  bool IsPossible = Found.collect() && Found.addGroups(AA);
  return pollyufc_step_end(Step) && IsPossible;
}
