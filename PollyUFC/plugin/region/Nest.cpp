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

bool Nest::fitsSummary() const {
  return Sizes.size() <= POLLYUFC_MAX_SIZES && Arrays.size() <= POLLYUFC_MAX_ARRAYS &&
         Statements.size() <= POLLYUFC_MAX_STATEMENTS && Phases.size() <= POLLYUFC_MAX_PHASES &&
         all_of(Arrays, [](const Array &A) { return A.Strides.size() <= POLLYUFC_MAX_RANK; });
}

const pollyufc_nest &Nest::view() const {
  Cached = View{};
  for (const Size &S : Sizes)
    Cached.Sizes.push_back(S.Id.get());
  for (const Array &A : Arrays) {
    pollyufc_array &Out = Cached.Arrays.emplace_back();
    Out.name = A.Name.c_str();
    Out.rank = std::min<size_t>(A.Strides.size(), POLLYUFC_MAX_RANK);
    std::copy_n(A.Strides.begin(), Out.rank, Out.strides);
  }
  for (const Statement &S : Statements) {
    std::vector<pollyufc_access> &Accesses = Cached.Accesses.emplace_back();
    for (const Access &A : S.Accesses)
      Accesses.push_back({A.Array, A.Bytes, A.IsWrite, A.Subscripts.get()});
    Cached.Statements.push_back(
        {S.Id.get(), S.Flops, S.Phase, S.StartsPhase, unsigned(Accesses.size()), Accesses.data()});
  }
  pollyufc_nest &Whole = Cached.Whole;
  Whole.schedule = Schedule.get();
  Whole.size_count = Sizes.size();
  Whole.sizes = Cached.Sizes.data();
  Whole.array_count = Arrays.size();
  Whole.arrays = Cached.Arrays.data();
  Whole.statement_count = Statements.size();
  Whole.statements = Cached.Statements.data();
  Whole.phase_count = Phases.size();
  return Whole;
}

static unsigned countCallFlops(const CallBase &Call) {
  switch (Call.getIntrinsicID()) {
  case Intrinsic::fma:
  case Intrinsic::fmuladd:
  case Intrinsic::experimental_constrained_fma:
  case Intrinsic::experimental_constrained_fmuladd:
    return 2;
  case Intrinsic::fabs:
  case Intrinsic::copysign:
  case Intrinsic::minnum:
  case Intrinsic::maxnum:
  case Intrinsic::minimum:
  case Intrinsic::maximum:
  case Intrinsic::minimumnum:
  case Intrinsic::maximumnum:
    return 0;
  default:
    return 1;
  }
}

static unsigned countLaneFlops(const Instruction &I) {
  if (isa<BinaryOperator>(I))
    return 1;
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call ? countCallFlops(*Call) : 0;
}

unsigned pollyufc::countFlops(const Instruction &I) {
  if (!I.getType()->isFPOrFPVectorTy())
    return 0;
  const auto *Vector = dyn_cast<FixedVectorType>(I.getType());
  return countLaneFlops(I) * (Vector ? Vector->getNumElements() : 1);
}
