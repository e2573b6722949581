// What Polly's child process has found, as metadata that travels with the code that it refers to.
#ifndef POLLYUFC_PLUGIN_POLLY_NOTES_H
#define POLLYUFC_PLUGIN_POLLY_NOTES_H

#include "plugin/region/Session.h"

namespace pollyufc {

struct KeptLoop {
  /// Its place among the function's loops in preorder, before Polly's work.
  unsigned Number;
  /// The place of its choice in Session::KeptSchedules.
  unsigned Schedule;
};

struct Notes {
  std::vector<RegionRecord> Regions;
  std::vector<ScheduleChoice> KeptSchedules;
  std::vector<KeptLoop> KeptLoops;
};

llvm::MDNode &encode(Notes &Sent, llvm::LLVMContext &Ctx);
Notes decodeNotes(const llvm::MDNode &Encoded);

} // namespace pollyufc

#endif
