#include "plugin/region/Nest.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pollyufc;

unsigned Nest::findSize(const SCEV *Value, isl::ctx Ctx) {
  auto Found = find_if(Sizes, [&](const Size &Known) { return Known.Value == Value; });
  if (Found != Sizes.end())
    return Found - Sizes.begin();
  Sizes.push_back({isl::id::alloc(Ctx, "size" + std::to_string(Sizes.size()), nullptr), Value});
  return Sizes.size() - 1;
}

int64_t Nest::guess(Estimate Kind) {
  constexpr int64_t OrdinaryLength = 16;
  return Kind == Estimate::Length ? OrdinaryLength * POLLYUFC_MEAN_SCALE : 0;
}

bool Nest::fitsSummary() const {
  return Sizes.size() <= POLLYUFC_MAX_SIZES && Arrays.size() <= POLLYUFC_MAX_ARRAYS &&
         Statements.size() <= POLLYUFC_MAX_STATEMENTS && Phases.size() <= POLLYUFC_MAX_PHASES &&
         all_of(Arrays, [](const Array &A) { return A.Strides.size() <= POLLYUFC_MAX_RANK; });
}

const pollyufc_nest &Nest::view() const {
  Cached = View{};
  for (const Size &S : Sizes) {
    Cached.Sizes.push_back(S.Id.get());
    Cached.DerivedSizes.push_back(S.Derivation.get());
  }
  for (const Array &A : Arrays) {
    pollyufc_array &Out = Cached.Arrays.emplace_back();
    Out.name = A.Name.c_str();
    Out.rank = std::min<size_t>(A.Strides.size(), POLLYUFC_MAX_RANK);
    std::copy_n(A.Strides.begin(), Out.rank, Out.strides);
  }
  for (const Statement &S : Statements) {
    std::vector<pollyufc_access> &Accesses = Cached.Accesses.emplace_back();
    for (const Access &A : S.Accesses)
      Accesses.push_back({A.Array, A.Bytes, A.IsWrite, A.Subscripts.get(), A.IsWide, A.IsStreaming,
                          A.IndexLoops, A.Locality, A.Path});
    Cached.Statements.push_back({S.Id.get(), S.Flops, S.Phase, S.StartsPhase,
                                 unsigned(Accesses.size()), Accesses.data(), S.Condition,
                                 S.Domain.get(), S.Operations, S.Branches, S.MayReassociate});
  }
  pollyufc_nest &Whole = Cached.Whole;
  Whole.schedule = Schedule.get();
  Whole.size_count = Sizes.size();
  Whole.sizes = Cached.Sizes.data();
  for (auto [Index, S] : enumerate(ArrayRef(Sizes).take_front(POLLYUFC_MAX_SIZES)))
    Whole.mean_sizes |= uint32_t(S.Kind == Estimate::Length) << Index;
  Whole.derived_sizes = Cached.DerivedSizes.data();
  Whole.scalar_count = ScalarCount;
  Whole.array_count = Arrays.size();
  Whole.arrays = Cached.Arrays.data();
  Whole.statement_count = Statements.size();
  Whole.statements = Cached.Statements.data();
  Whole.phase_count = Phases.size();
  return Whole;
}

static unsigned &findCallKind(const CallBase &Call, pollyufc_operations &Counts) {
  switch (Call.getIntrinsicID()) {
  case Intrinsic::fma:
  case Intrinsic::fmuladd:
  case Intrinsic::experimental_constrained_fma:
  case Intrinsic::experimental_constrained_fmuladd:
    return Counts.fused;
  case Intrinsic::sqrt:
    return Counts.divides;
  case Intrinsic::abs:
  case Intrinsic::fabs:
  case Intrinsic::copysign:
  case Intrinsic::minnum:
  case Intrinsic::maxnum:
  case Intrinsic::minimum:
  case Intrinsic::maximum:
  case Intrinsic::minimumnum:
  case Intrinsic::maximumnum:
    return Counts.simple;
  default:
    return isa<MinMaxIntrinsic>(Call) ? Counts.simple : Counts.calls;
  }
}

void pollyufc::countOperation(const Instruction &I, pollyufc_operations &Counts) {
  if (const auto *Call = dyn_cast<CallBase>(&I))
    ++findCallKind(*Call, Counts);
  else if (I.getOpcode() == Instruction::FRem)
    ++Counts.calls;
  else if (I.getOpcode() == Instruction::FDiv ||
           (I.isIntDivRem() && !isa<Constant>(I.getOperand(1))))
    ++Counts.divides;
  else if (isa<BinaryOperator>(I) && I.getType()->isFPOrFPVectorTy())
    ++Counts.floating;
  else if (isa<BinaryOperator, CmpInst, SelectInst, CastInst>(I))
    ++Counts.simple;
}

unsigned pollyufc::countFlops(const Instruction &I) {
  pollyufc_operations Counts{};
  if (I.getType()->isFPOrFPVectorTy())
    countOperation(I, Counts);
  const auto *Vector = dyn_cast<FixedVectorType>(I.getType());
  return (Counts.floating + 2 * Counts.fused + Counts.divides + Counts.calls) *
         (Vector ? Vector->getNumElements() : 1);
}

bool pollyufc::isStreamingStore(const Value *V) {
  const auto *Store = dyn_cast_or_null<StoreInst>(V);
  return Store && Store->hasMetadata(LLVMContext::MD_nontemporal);
}
