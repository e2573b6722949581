// From a SCoP under some schedule to the nest that the analysis and the tuner read.
#ifndef POLLYUFC_PLUGIN_POLLY_SCOPNEST_H
#define POLLYUFC_PLUGIN_POLLY_SCOPNEST_H

#include "plugin/polly/Tuning.h"
#include "plugin/region/Nest.h"
#include "plugin/region/ScheduleChoice.h"

#include "llvm/ADT/DenseMap.h"

namespace polly {
class Dependences;
class MemoryAccess;
class Scop;
class ScopArrayInfo;
} // namespace polly

namespace pollyufc {

/// A loop may go to threads only if it carries none of these.
isl::union_map getOrderingDependences(const polly::Dependences &Deps);

/// Whether every access of \p S is one affine element, and a summary can hold it.
bool canDescribe(polly::Scop &S);

/// The statements of each phase of \p Schedule: a child of its top sequence that has loops, with
/// the loose statements that come before it.
std::vector<isl::union_set> findPhases(const isl::schedule &Schedule);

/// \p S as it would run under \p Schedule, which need not be its own.
Nest describeScop(polly::Scop &S, const isl::schedule &Schedule);

/// With -polly-parallel, gives a schedule of Polly's the parallel marks that the tuner gives its
/// own. The model and the generated code both follow the marks.
isl::schedule markParallelLoops(const isl::schedule &Schedule, const polly::Dependences &Deps);

/// A SCoP under its present schedule, with what else the tuner needs.
class TuningInput {
public:
  /// Without \p Deps, it has no dependences.
  TuningInput(polly::Scop &S, const polly::Dependences *Deps, const pollyufc_target &Target,
              const pollyufc_machine &Machine);
  TuningInput(const TuningInput &) = delete;
  TuningInput &operator=(const TuningInput &) = delete;

  const pollyufc_tuning_input *view() const { return &View; }
  polly::MemoryAccess &access(unsigned Statement, unsigned Access) const;
  /// The place of \p Array among the nest's scalars, if it is one.
  std::optional<unsigned> findScalar(const polly::ScopArrayInfo &Array) const;
  /// The tuner's answer, in words for the user.
  ScheduleChoice explain(const pollyufc_choice &Tuned) const;

private:
  Nest Described;
  isl::union_map All, Flow;
  isl::set Context;
  llvm::DenseMap<const polly::ScopArrayInfo *, unsigned> ArrayNumbers;
  pollyufc_tuning_input View{};
};

} // namespace pollyufc

#endif
