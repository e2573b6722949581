#include "plugin/loops/ArrayShapes.h"

#include "support/assert.h"

#include "llvm/Analysis/ScalarEvolution.h"

#include <numeric>

using namespace llvm;
using namespace pollyufc;

ArrayShapes::ArrayShapes(Nest &Out, ArrayRef<const LoopFacts *> Chain, AffineBuilder &Builder,
                         LoopContext &Ctx)
    : Out(Out), Builder(Builder), Ctx(Ctx) {
  MapVector<const SCEV *, SmallVector<Use>> ByArray;
  for (const LoopFacts *Facts : Chain)
    for (const auto &OfInstruction : Facts->Accesses)
      for (const AccessFacts &Access : OfInstruction.second)
        ByArray[Access.Array].push_back({&Access, Facts});
  for (const auto &Uses : ByArray)
    addArray(Uses.second);
}

Monomial ArrayShapes::sizesOf(const Monomial &Product, const LoopFacts &Owner) const {
  Monomial Sizes;
  copy_if(Product, std::back_inserter(Sizes), [&](Atom A) { return Owner.isSize(A, Ctx); });
  return Sizes;
}

/// The terms that move all accesses alike, such as the start of the row that an outer loop has
/// reached. They belong to the array's address: as sizes, they would be new on every entry.
Polynomial ArrayShapes::findShift(ArrayRef<Use> Uses) const {
  Polynomial Shift;
  for (const auto &Term : Uses.front().Access->OffsetBytes) {
    auto IsShared = [&](const Use &Other) { return is_contained(Other.Access->OffsetBytes, Term); };
    if (sizesOf(Term.first, *Uses.front().Owner) == Term.first && all_of(Uses, IsShared) &&
        !is_contained(Term.first, Algebra::RowPitch) &&
        !all_of(Term.first, [&](Atom A) { return Builder.isEssential(A); }))
      Shift.insert(Term);
  }
  return Shift;
}

/// A term without a counter goes to the outermost dimension whose stride divides it.
void ArrayShapes::place(const Use &Used, const Polynomial &Shift, ByStride<int64_t> &Strides) {
  Placement &Placed = Placements[Used.Access];
  Placed.Array = Out.Arrays.size();
  for (const auto &[Product, Coefficient] : Used.Access->OffsetBytes) {
    if (Shift.count(Product))
      continue;
    Monomial Sizes = sizesOf(Product, *Used.Owner), Rest;
    POLLYUFC_ASSERT(Strides.count({}));
    auto &[Stride, Bytes] = *find_if(Strides, [&](const auto &Known) {
      return std::includes(Sizes.begin(), Sizes.end(), Known.first.begin(), Known.first.end());
    });
    std::set_difference(Product.begin(), Product.end(), Stride.begin(), Stride.end(),
                        std::back_inserter(Rest));
    Placed.Subscripts[Stride][Rest] = Coefficient;
    Bytes = std::gcd(Bytes, Coefficient);
  }
}

const SCEV *ArrayShapes::findAddress(ArrayRef<Use> Uses, const Polynomial &Shift) const {
  SmallVector<const SCEV *> Terms{Uses.front().Access->Base};
  for (const auto &[Product, Coefficient] : Shift)
    Terms.push_back(Ctx.SE.getTruncateOrSignExtend(
        Ctx.Math.rebuild(Product, Coefficient), Ctx.SE.getEffectiveSCEVType(Terms[0]->getType())));
  const SCEV *Address = Ctx.SE.getAddExpr(Terms);
  return Builder.isKnownOnEntry(Address) ? Address : nullptr;
}

void ArrayShapes::addArray(ArrayRef<Use> Uses) {
  ByStride<int64_t> &Strides = StrideBytes.emplace_back();
  for (const Use &Used : Uses) {
    Strides[{}] = std::gcd(Strides[{}], Used.Access->Bytes);
    for (const auto &Term : Used.Access->OffsetBytes)
      if (Monomial Sizes = sizesOf(Term.first, *Used.Owner); Sizes != Term.first)
        Strides.try_emplace(Sizes, 0);
  }
  Polynomial Shift = findShift(Uses);
  for (const Use &Used : Uses)
    place(Used, Shift, Strides);

  Nest::Array Added{"array" + std::to_string(Out.Arrays.size()), {}, findAddress(Uses, Shift)};
  for (const auto &[Product, Bytes] : Strides) {
    pollyufc_stride &Stride = Added.Strides.emplace_back();
    Stride.bytes = Bytes;
    Stride.is_row_pointer = is_contained(Product, Algebra::RowPitch);
    if (Stride.is_row_pointer)
      continue;
    Fit &= Product.size() <= POLLYUFC_MAX_STRIDE_FACTORS;
    for (Atom A : ArrayRef(Product).take_front(POLLYUFC_MAX_STRIDE_FACTORS))
      Stride.factors[Stride.factor_count++] = Builder.findSize({A});
  }
  Out.Arrays.push_back(std::move(Added));
}

/// { [i, j] -> [i + 1, j] } for the offset 8 * lda * i + 8 * lda + 8 * j.
Nest::Access ArrayShapes::describe(const AccessFacts &Access, unsigned Depth, bool IsTransfer) {
  Placement &Placed = Placements[&Access];
  isl_pw_multi_aff *Subscripts = nullptr;
  const ByStride<int64_t> &Strides = StrideBytes[Placed.Array];
  for (const auto &[Stride, Bytes] : Strides) {
    Polynomial Steps = Placed.Subscripts[Stride];
    for (auto &Term : Steps)
      Term.second /= Bytes;
    isl::pw_aff Subscript = Builder.build(Steps, Depth);
    if (IsTransfer && Stride.empty())
      Subscript = Subscript.add(Builder.counter(Depth - 1, Depth)
                                    .mul(Builder.constant(TransferWordBytes / Bytes, Depth)));
    isl_pw_multi_aff *Next = isl_pw_multi_aff_from_pw_aff(Subscript.release());
    Subscripts = Stride == Strides.begin()->first
                     ? Next
                     : isl_pw_multi_aff_flat_range_product(Subscripts, Next);
  }
  return {Placed.Array, Access.Bytes, Access.IsWrite,
          isl::manage(isl_map_from_pw_multi_aff(Subscripts))};
}
