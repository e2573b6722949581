// What was decided about a SCoP's schedule, for its remark and the report.
#ifndef POLLYUFC_PLUGIN_REGION_SCHEDULECHOICE_H
#define POLLYUFC_PLUGIN_REGION_SCHEDULECHOICE_H

#include <cstdint>
#include <string>
#include <vector>

namespace pollyufc {

struct ScheduleChoice {
  struct Candidate {
    std::string Name;
    double Seconds; ///< Predicted, before there was machine code.
  };

  /// If not, the source's loops stay as they are.
  bool Generate = false;
  std::string Name = "original";
  std::vector<Candidate> Candidates;
  /// Where code is generated: the region's sizes, as they were in that comparison.
  std::vector<int64_t> Sizes;
  /// Words for the user, such as that a quota ran out.
  std::string Note;
};

} // namespace pollyufc

#endif
