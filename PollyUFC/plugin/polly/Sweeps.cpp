#include "plugin/polly/Sweeps.h"

#include "plugin/polly/SampleRun.h"
#include "plugin/region/Nest.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

#include <cmath>

using namespace llvm;
using namespace pollyufc;

namespace {

/// Of the source's time. The tuner asks for less, but knows more.
constexpr double MaxTimeShare = 0.82;

/// In iterations of the outermost loop: how far a stencil reaches, and what is the same plane.
constexpr double StencilSteps = 16, SameSteps = 0.5;

/// Rough costs, for doubles. The tuner has those of the machine.
constexpr double InstructionsInCycle = 3, DivideCycles = 2.5, CallCycles = 30, SumCycles = 4,
                 BlockCycles = 1;

/// A nest whose elements are larger, or whose rows lie further apart, sweeps the face of a grid.
constexpr double LineBytes = 64, MaxElementLines = 4, MaxGaps = 16;

bool isCollapsed(const Loop &Root, bool IsShared) {
  return IsShared && any_of(Root.blocks(), [](const BasicBlock *Block) {
           return any_of(*Block, std::mem_fn<bool() const>(&Instruction::isIntDivRem));
         });
}

double lastCacheBytes(const pollyufc_machine &Machine) {
  return double(Machine.hierarchy.levels[Machine.hierarchy.level_count - 1].bytes);
}

} // namespace

unsigned pollyufc::countDimensions(const Loop &Root, bool IsShared) {
  unsigned Below = Root.isInnermost() && any_of(Root.blocks(), [](const BasicBlock *Block) {
                     return any_of(*Block, IsaPred<MemIntrinsic>);
                   });
  for (const Loop *Inner : Root)
    Below = std::max(Below, countDimensions(*Inner, /*IsShared=*/false));
  return Below + 1 + isCollapsed(Root, IsShared);
}

struct Sweep::Describer {
  Sweep &Out;
  const Loop &Root;
  SampleRun &Run;
  unsigned Dimensions;
  /// The iterations of the root in one of the source's outermost loop.
  double Collapsed;
  /// The elements, and what is computed from them. The rest is the arithmetic of addresses.
  SmallPtrSet<const Value *, 32> Data = {};

  double countInstances(const Loop &Own) {
    double Trips = double(Run.tripsOf(Own) + 1);
    return &Own == &Root ? Trips : Trips * countInstances(*Own.getParentLoop());
  }

  void add(BasicBlock &Block, const Loop &Own, unsigned VectorBytes) {
    pollyufc_operations Operations{};
    double Moves = 0, ElementBytes = 1;
    bool Waits = false, Branches = Own.isInnermost() && Own.getNumBlocks() > 1;
    for (Instruction &I : Block) {
      if (Value *Address = getLoadStorePointerOperand(&I)) {
        Type *Element = getLoadStoreType(&I);
        double Bytes = double(I.getDataLayout().getTypeStoreSize(Element).getKnownMinValue());
        if (!Element->isPointerTy() && add(Address, Bytes, isa<StoreInst>(I), Own)) {
          ++Moves;
          Data.insert(&I);
          ElementBytes = std::max(ElementBytes, Bytes);
        }
      } else if (auto *Transfer = dyn_cast<MemIntrinsic>(&I)) {
        double Bytes = std::abs(double(Run.valueOf(Transfer->getLength())));
        add(Transfer->getRawDest(), Bytes, /*IsWrite=*/true, Own);
        if (auto *Copy = dyn_cast<MemTransferInst>(&I))
          add(Copy->getRawSource(), Bytes, /*IsWrite=*/false, Own);
      } else if (auto *Phi = dyn_cast<PHINode>(&I); Phi && &Block == Own.getHeader()) {
        Waits |= Phi->getType()->isFloatingPointTy() &&
                 !all_of(Phi->incoming_values(), IsaPred<LoadInst, PHINode>);
      } else if (I.getType()->isFPOrFPVectorTy() ||
                 any_of(I.operand_values(), [&](Value *V) { return Data.contains(V); })) {
        Data.insert(&I);
        countOperation(I, Operations);
      }
    }
    double Lanes =
        Waits || Branches || Operations.calls ? 1 : std::max(VectorBytes / ElementBytes, 1.0);
    double Busy = (Moves + pollyufc_operations_total(&Operations)) / InstructionsInCycle / Lanes +
                  Operations.divides * DivideCycles + Operations.calls * CallCycles +
                  Branches * BlockCycles;
    Out.Cycles += countInstances(Own) * std::max(Busy, Waits * SumCycles);
    Out.HasSum |= Waits;
  }

  /// A table of rows stands for them all.
  Value *findArray(Value *Address) const {
    auto *Object = const_cast<Value *>(getUnderlyingObjectAggressive(Address));
    auto *Row = dyn_cast<LoadInst>(Object);
    return Row && Run.strideOf(Row, Root) != 0 ? getUnderlyingObject(Row->getPointerOperand())
                                               : Object;
  }

  /// Returns whether the access moves in \p Own.
  bool add(Value *Address, double Bytes, bool IsWrite, const Loop &Own) {
    Value *Array = findArray(Address);
    Access Added{Run.valueOf(Array), 0, double(Run.strideOf(Address, Root)), 0, 0, IsWrite};
    uint64_t Start = uint64_t(Run.valueOf(Address)) - uint64_t(Added.Array);
    for (const Loop *L = &Own; L != Root.getParentLoop(); L = L->getParentLoop())
      Start -= uint64_t(Run.strideOf(Address, *L)) * (Run.tripsOf(*L) / 2);
    Added.Start = double(int64_t(Start));
    double Stride = std::abs(double(Run.strideOf(Address, Own)));
    if (Added.Step != 0) {
      Added.Bytes = countInstances(Own) * std::max(Bytes, std::min(Stride, LineBytes));
      Added.Footprint =
          std::min(findFootprint(Added), findObjectBytes(*getUnderlyingObject(Address)));
      for (const Loop *L = Root.getParentLoop(); L && Dimensions < 3; L = L->getParentLoop())
        Out.IsSlice |= Run.strideOf(Address, *L) != 0;
      if (&Own != &Root && Own.isInnermost())
        Out.IsSlice |=
            Stride > MaxElementLines * LineBytes ||
            (Stride > 0 && std::abs(Added.Step) * countInstances(Root) > MaxGaps * Added.Bytes);
    }
    Added.Step *= Collapsed;
    Out.Accesses.push_back(Added);
    return Stride > 0;
  }

  /// Rows of a constant length bound the loops in them. The grid is taken to be as high as wide.
  double findFootprint(const Access &Own) {
    double Share = std::abs(Own.Step) * countInstances(Root) / Own.Bytes;
    return Share < 1 && Dimensions > 1
               ? Own.Bytes * std::pow(Share, Dimensions / (Dimensions - 1.0))
               : Own.Bytes;
  }

  double findObjectBytes(const Value &Array) const {
    bool MayBeNull = false, MayBeFreed = false;
    uint64_t Bytes = isa<AllocaInst, GlobalVariable>(Array)
                         ? Array.getPointerDereferenceableBytes(Root.getHeader()->getDataLayout(),
                                                                MayBeNull, MayBeFreed)
                         : 0;
    return Bytes > 0 ? double(Bytes) : INFINITY;
  }
};

Sweep::Sweep(const Loop &Root, bool IsShared, const LoopInfo &LI, SampleRun &Run,
             unsigned VectorBytes) {
  bool HasRows = isCollapsed(Root, IsShared) && !Root.isInnermost();
  Describer Describing{*this, Root, Run, countDimensions(Root, IsShared),
                       HasRows ? double(Run.tripsOf(**Root.begin())) : 1};
  for (BasicBlock *Block : Root.blocks())
    Describing.add(*Block, *LI.getLoopFor(Block), VectorBytes);
}

bool Sweep::Access::isWithin(double Steps, const Access &Other) const {
  return Array == Other.Array && Step == Other.Step &&
         std::abs(Start - Other.Start) <= Steps * std::abs(Step);
}

SmallVector<Sweep::Access> Sweep::merge(ArrayRef<Access> Accesses, double Steps) {
  SmallVector<Access> Streams;
  for (const Access &Own : Accesses) {
    auto *Known = find_if(Streams, [&](const Access &Other) { return Own.isWithin(Steps, Other); });
    Access &Stream = Known == Streams.end() ? Streams.emplace_back(Own) : *Known;
    Stream.IsWrite |= Own.IsWrite;
    Stream.Bytes = std::max(Stream.Bytes, Own.Bytes);
    Stream.Footprint = std::max(Stream.Footprint, Own.Footprint);
  }
  return Streams;
}

double Sweep::predictSeconds(ArrayRef<Access> Streams, double Cycles,
                             const pollyufc_machine &Machine) {
  double Bytes = 0;
  for (const Access &Stream : Streams)
    Bytes += Stream.Bytes * (1 + Stream.IsWrite * Machine.speeds[POLLYUFC_DRAM].writeback_cost);
  pollyufc_work Work = pollyufc_work_from_counts(&Machine, 0, Bytes, 1);
  Work.core_cycles = Cycles;
  return pollyufc_predict(&Machine, &Work, 1, Machine.uncore_max_khz).seconds;
}

bool Sweep::canFollow(const Sweep &Earlier) const {
  return none_of(Accesses, [&](const Access &Own) {
    return any_of(Earlier.Accesses, [&](const Access &Other) {
      return Own.Array == Other.Array && (Own.IsWrite || Other.IsWrite) &&
             (Own.Step != Other.Step || (Own.Step == 0 && Own.Start == Other.Start));
    });
  });
}

/// The first and the last have to save something themselves.
bool Sweep::gainFromFusion(ArrayRef<Sweep> Sweeps, const pollyufc_machine &Machine) {
  auto Shares = [](const Sweep &Own, ArrayRef<Sweep> Others) {
    return any_of(Others, [&](const Sweep &Other) {
      return any_of(Own.Accesses, [&](const Access &A) {
        return A.Bytes > 0 &&
               any_of(Other.Accesses, [&](const Access &B) { return A.isWithin(StencilSteps, B); });
      });
    });
  };
  if (any_of(Sweeps, std::mem_fn(&Sweep::IsSlice)) ||
      !Shares(Sweeps.front(), Sweeps.drop_front()) || !Shares(Sweeps.back(), Sweeps.drop_back()))
    return false;
  SmallVector<Access> All;
  double Seconds = 0, Cycles = 0, Footprint = 0;
  for (const Sweep &Own : Sweeps) {
    Seconds += predictSeconds(merge(Own.Accesses, StencilSteps), Own.Cycles, Machine);
    Cycles += Own.Cycles;
    append_range(All, Own.Accesses);
  }
  All = merge(All, StencilSteps);
  for (const Access &Stream : All)
    Footprint += Stream.Footprint;
  return Footprint > lastCacheBytes(Machine) &&
         predictSeconds(All, Cycles, Machine) <= MaxTimeShare * Seconds;
}

/// A sum, or an update in place, has to keep its order.
bool Sweep::gainsFromBlocks(const pollyufc_machine &Machine) const {
  SmallVector<Access> Planes = merge(Accesses, SameSteps);
  double BytesInUse = 0;
  for (const Access &Plane : Planes) {
    BytesInUse += std::abs(Plane.Step);
    auto IsNear = [&](const Access &Other) { return Plane.isWithin(StencilSteps, Other); };
    if (Plane.IsWrite && (Plane.Step == 0 || count_if(Planes, IsNear) > 1))
      return false;
  }
  return !HasSum && BytesInUse > lastCacheBytes(Machine) &&
         predictSeconds(merge(Accesses, StencilSteps), Cycles, Machine) <=
             MaxTimeShare * predictSeconds(Planes, Cycles, Machine);
}
