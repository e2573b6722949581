// What was decided about a SCoP's schedule, for its remark and the report.
#ifndef POLLYUFC_PLUGIN_REGION_SCHEDULECHOICE_H
#define POLLYUFC_PLUGIN_REGION_SCHEDULECHOICE_H

#include <string>
#include <vector>

namespace pollyufc {

struct ScheduleChoice {
  struct Candidate {
    std::string Name;
    double Seconds; ///< Predicted.
  };

  /// If not, the source's loops stay as they are.
  bool Generate = false;
  std::string Name = "original";
  std::vector<Candidate> Candidates;
  /// Words for the user, such as that a quota ran out.
  std::string Note;
};

} // namespace pollyufc

#endif
