#include "plugin/polly/Team.h"

#include "plugin/polly/Tuning.h"

#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;
using namespace pollyufc;

std::optional<Worksharing> pollyufc::findTeam(Loop &L, DominatorTree &DT,
                                              const WorksharingConstructs &Constructs) {
  if (std::optional<Worksharing> Own = Worksharing::find(L, DT, Constructs))
    return Own;
  std::optional<Worksharing> Around =
      L.getParentLoop() ? Worksharing::find(*L.getParentLoop(), DT, Constructs) : std::nullopt;
  return Around && &Around->usersLoop() == &L ? Around : std::nullopt;
}

/// Of the deepest statement. A copy for packing has other dimensions.
static bool followsFirstCounter(const isl::union_pw_aff &Member) {
  int Deepest = 0;
  bool Follows = false;
  isl::pw_aff_list Parts = isl::manage(isl_union_pw_aff_get_pw_aff_list(Member.get()));
  for (int Part = 0; Part < isl_pw_aff_list_size(Parts.get()); ++Part) {
    isl::pw_aff Own = Parts.at(Part);
    int Depth = isl_pw_aff_dim(Own.get(), isl_dim_in);
    if (Depth > Deepest) {
      Deepest = Depth;
      Follows = false;
      Own.foreach_piece([&](const isl::set &, const isl::aff &Value) {
        Follows |= isl_aff_involves_dims(Value.get(), isl_dim_in, 0, 1) == isl_bool_true;
        return isl::stat::ok();
      });
    }
  }
  return Follows;
}

static isl::schedule_node mark(isl::schedule_node Node) {
  if (isl_schedule_node_get_type(Node.get()) == isl_schedule_node_band) {
    isl::multi_union_pw_aff Members =
        isl::manage(isl_schedule_node_band_get_partial_schedule(Node.get()));
    for (int Member = 0; Member < isl_schedule_node_band_n_member(Node.get()); ++Member)
      if (followsFirstCounter(Members.at(Member)))
        return isl::manage(pollyufc_mark_parallel(Node.release(), Member));
  }
  for (int Child = 0; Child < isl_schedule_node_n_children(Node.get()); ++Child)
    Node = mark(Node.child(Child)).parent();
  return Node;
}

isl::schedule pollyufc::markSharedLoops(const isl::schedule &Schedule) {
  return mark(Schedule.root()).get_schedule();
}
