#include "plugin/loops/Estimates.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pollyufc;

namespace {

/// Of one array's accesses in a probe.
constexpr size_t MaxAddresses = 8;
constexpr size_t MaxShares = 4;
/// Of the measures that are tried for one nest.
constexpr unsigned MaxTrials = 16;

class Estimator {
public:
  Estimator(Nest &Out, ArrayRef<StatementOrigin> Origins, const LoopFacts &Facts, isl::ctx Isl,
            LoopContext &Ctx)
      : Out(Out), Facts(Facts), Isl(Isl), Ctx(Ctx) {
    for (auto [Statement, Origin] : zip_equal(Out.Statements, Origins))
      if (Origin.Facts == &Facts)
        Own.emplace_back(&Statement, &Origin);
  }

  SmallVector<Measure, 0> run() {
    addLengths();
    addLocalities();
    addShares();
    return std::move(Measures);
  }

private:
  void addLengths() {
    for (const auto &[L, Length] : Facts.Lengths)
      addLength(Length, measureLength(*L, Facts, Ctx));
    for (const auto &[Transfer, Length] : Facts.TransferLengths)
      addLength(Length, measureLength(*cast<MemIntrinsic>(Transfer), Facts, Ctx));
  }

  void addLength(const MeanLength &Length, Measure Wanted) {
    Wanted.Size = Ctx.Math.valueOf(Length.Mean);
    auto Used = find_if(Out.Sizes, [&](const Nest::Size &S) { return S.Value == Wanted.Size; });
    if (Used == Out.Sizes.end())
      return;
    Used->Kind = Nest::Estimate::Length;
    Out.IsEstimate = true;
    if (Length.IsSampled && Measures.size() < POLLYUFC_MAX_MEASURES)
      Measures.push_back(std::move(Wanted));
  }

  /// One more than the number of a new size for \p Wanted, or 0.
  unsigned tryMeasure(Measure Wanted, Nest::Estimate Kind) {
    if (Measures.size() == POLLYUFC_MAX_MEASURES || Out.Sizes.size() >= POLLYUFC_MAX_SIZES ||
        ++Trials > MaxTrials || !canSample(Wanted, Facts, Ctx))
      return 0;
    Wanted.Size = Ctx.Math.valueOf(Ctx.Math.createSymbol());
    unsigned Size = Out.findSize(Wanted.Size, Isl);
    Out.Sizes[Size].Kind = Kind;
    Measures.push_back(std::move(Wanted));
    return Size + 1;
  }

  /// Loops that OpenMP collapsed are one loop to LLVM.
  uint32_t maskOf(ArrayRef<const Loop *> Loops) const {
    unsigned Extra = std::max<size_t>(Facts.Collapsed.size(), 1) - 1;
    uint32_t Mask = 0;
    for (const Loop *L : Loops)
      Mask |= L == Facts.Root ? (2U << Extra) - 1 : 1U << (Facts.levelOf(*L) + Extra);
    return Mask;
  }

  /// An array's indirect accesses in one loop are sampled together. Arrays that are read through
  /// the same indices share the result.
  void addLocalities() {
    using Member = std::pair<Nest::Access *, const AccessFacts *>;
    MapVector<std::pair<unsigned, const Loop *>, SmallVector<Member>> Groups;
    for (auto [Statement, Origin] : Own)
      for (auto [Access, Source] : zip_equal(Statement->Accesses, Origin->Accesses))
        if (!Source->IndexLoops.empty()) {
          Access.IndexLoops = maskOf(Source->IndexLoops);
          Groups[{Access.Array, Source->IndexLoops.back()}].emplace_back(&Access, Source);
          Out.IsEstimate = true;
        }
    std::map<std::set<Polynomial>, unsigned> Localities;
    for (const auto &[Key, Members] : Groups) {
      Measure Wanted{POLLYUFC_MEASURE_LOCALITY, Key.second, Key.second};
      std::set<Polynomial> Indices;
      for (const AccessFacts *Source : make_second_range(Members))
        if (Indices.size() < MaxAddresses && Indices.insert(Source->Index).second) {
          Wanted.Accesses.push_back(Source);
          if (Source->IndexLoops.front()->contains(Wanted.First))
            Wanted.First = Source->IndexLoops.front();
        }
      auto [Known, IsNew] = Localities.try_emplace(std::move(Indices));
      if (IsNew)
        Known->second = tryMeasure(std::move(Wanted), Nest::Estimate::Locality);
      for (Nest::Access *Access : make_first_range(Members))
        Access->Locality = Known->second;
    }
  }

  /// The tests with the most work behind them are sampled first.
  void addShares() {
    constexpr unsigned InnerLoopWeight = 16;
    MapVector<BasicBlock *, std::pair<const Guard *, uint64_t>> Weights;
    for (auto [Statement, Origin] : Own)
      if (const Guard &Tests = Origin->Tests; Tests.Guarded) {
        bool IsDeeper = Origin->Depth > Tests.Depth;
        auto &[Known, Weight] = Weights[Tests.Guarded];
        Known = &Tests;
        Weight +=
            1 + (Statement->Flops + Statement->Accesses.size()) * (IsDeeper ? InnerLoopWeight : 1);
      }
    DenseMap<const BasicBlock *, unsigned> Shares;
    while (Shares.size() < std::min(MaxShares, Weights.size())) {
      auto &[Tests, Weight] = max_element(Weights, [](const auto &A, const auto &B) {
                                return A.second.second < B.second.second;
                              })->second;
      Weight = 0;
      const Loop *L = Ctx.LI.getLoopFor(Tests->Guarded);
      Shares[Tests->Guarded] = tryMeasure(
          {POLLYUFC_MEASURE_SHARE, L, L, Tests->Among, Tests->Guarded}, Nest::Estimate::Share);
    }
    for (auto [Statement, Origin] : Own)
      if (const Guard &Tests = Origin->Tests; Tests.Guarded) {
        unsigned Share = Shares.lookup(Tests.Guarded);
        Statement->Condition = {Tests.Depth, Share, /*is_else=*/false,
                                Share ? Tests.OuterHalvings : Tests.Halvings};
        Out.IsEstimate = true;
      }
  }

  Nest &Out;
  const LoopFacts &Facts;
  isl::ctx Isl;
  LoopContext &Ctx;
  SmallVector<std::pair<Nest::Statement *, const StatementOrigin *>> Own;
  SmallVector<Measure, 0> Measures;
  unsigned Trials = 0;
};

} // namespace

SmallVector<Measure, 0> pollyufc::addEstimates(Nest &Out, ArrayRef<StatementOrigin> Origins,
                                               const LoopFacts &Facts, isl::ctx Isl,
                                               LoopContext &Ctx) {
  return Estimator(Out, Origins, Facts, Isl, Ctx).run();
}
