// The data by which the runtime knows a region: a struct pollyufc_site.
#ifndef POLLYUFC_PLUGIN_EMIT_SITE_H
#define POLLYUFC_PLUGIN_EMIT_SITE_H

namespace llvm {
class GlobalVariable;
class Module;
} // namespace llvm

namespace pollyufc {

struct RegionRecord;
struct Settings;

/// The region's site. It is empty, and hidden from the optimizer, until it is completed.
llvm::GlobalVariable &getSite(RegionRecord &Region, llvm::Module &M);

void completeSite(const RegionRecord &Region, const Settings &Options);

} // namespace pollyufc

#endif
