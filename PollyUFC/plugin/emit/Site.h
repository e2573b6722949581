// The data by which the runtime knows a region: a struct pollyufc_site.
#ifndef POLLYUFC_PLUGIN_EMIT_SITE_H
#define POLLYUFC_PLUGIN_EMIT_SITE_H

#include "llvm/ADT/DenseMap.h"

namespace llvm {
class Constant;
class GlobalVariable;
class Module;
} // namespace llvm

namespace pollyufc {

struct Explanation;
struct Place;
struct RegionRecord;
struct Settings;

/// The region's site. It is empty, and hidden from the optimizer, until it is completed.
llvm::GlobalVariable &getSite(RegionRecord &Region, llvm::Module &M);

/// The sites of a module share most of their data: the profile, the file, the names of sizes.
using SiteConstants = llvm::DenseMap<llvm::Constant *, llvm::GlobalVariable *>;

void completeSite(const RegionRecord &Region, const Settings &Options, SiteConstants &Shared);

/// A struct pollyufc_mark.
llvm::GlobalVariable &createMark(const Place &Start, const Explanation &Why,
                                 const Settings &Options, SiteConstants &Shared);

} // namespace pollyufc

#endif
