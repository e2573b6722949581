#include "plugin/polly/LooseBounds.h"

#include "plugin/polly/Tuning.h"

#include "polly/ScopInfo.h"

using namespace llvm;

/// The most empty iterations that a loop may have.
static constexpr int MaxSlack = 4096;

/// Only those that share a side of some counter with another. A lone bound is reached.
static SmallVector<isl::aff> findRivalBounds(const isl::basic_set &Piece) {
  SmallVector<isl::aff> Bounds, Rivals;
  auto Add = [](isl_constraint *Constraint, void *User) {
    if (isl_constraint_is_equality(Constraint) == isl_bool_false)
      static_cast<SmallVector<isl::aff> *>(User)->push_back(
          isl::manage(isl_constraint_get_aff(Constraint)));
    isl_constraint_free(Constraint);
    return isl_stat_ok;
  };
  isl_basic_set_foreach_constraint(Piece.get(), Add, &Bounds);
  auto AreRivals = [&](const isl::aff &A, const isl::aff &B) {
    return &A != &B && any_of(seq(isl_aff_dim(A.get(), isl_dim_in)), [&](int Counter) {
      return isl_aff_coefficient_sgn(A.get(), isl_dim_in, Counter) *
                 isl_aff_coefficient_sgn(B.get(), isl_dim_in, Counter) >
             0;
    });
  };
  for (const isl::aff &Own : Bounds)
    if (any_of(Bounds, [&](const isl::aff &Other) { return AreRivals(Own, Other); }))
      Rivals.push_back(Own);
  return Rivals;
}

/// [n, limit] -> { [i] : 0 <= i < n and i < limit } is loose where n > 0, and n and limit differ by
/// more than the slack.
static isl::set findLooseSizesOf(const isl::basic_set &Piece) {
  isl::set Loose = isl::set::empty(Piece.params().get_space());
  for (const isl::aff &Bound : findRivalBounds(Piece)) {
    isl::set Near = isl::manage(isl_aff_neg_basic_set(Bound.add_constant_si(-MaxSlack).release()));
    Loose = Loose.unite(isl::set(Piece.params()).subtract(Near.intersect(Piece).params()));
  }
  return Loose;
}

isl::set pollyufc::findLooseSizes(polly::Scop &S, const isl::set &Sizes) {
  pollyufc_quota Step = pollyufc_step_begin(S.getIslCtx().get(), 0);
  SmallVector<isl::basic_set> Pieces;
  for (polly::ScopStmt &Stmt : S)
    Stmt.getDomain()
        .intersect_params(Sizes.simple_hull())
        .remove_divs()
        .foreach_basic_set([&](isl::basic_set Piece) {
          Pieces.push_back(isl::manage(isl_basic_set_remove_redundancies(Piece.release())));
          return isl::stat::ok();
        });
  isl::set Loose = isl::set::empty(Sizes.get_space());
  if (Pieces.size() > 1)
    for (const isl::basic_set &Piece : Pieces)
      Loose = Loose.unite(findLooseSizesOf(Piece));
  Loose = Loose.remove_divs().gist_params(Sizes.simple_hull()).coalesce();
  return pollyufc_step_end(Step) ? Loose : isl::set();
}
