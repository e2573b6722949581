#include "plugin/emit/Site.h"

#include "client/abi.h"
#include "plugin/region/Session.h"
#include "plugin/support/RefusedLoops.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace pollyufc;

/// The fields of struct pollyufc_site, in order.
static StructType *getSiteType(LLVMContext &Ctx) {
  Type *Int = Type::getInt32Ty(Ctx), *Pointer = PointerType::getUnqual(Ctx);
  return StructType::get(Int, Int, Pointer, Type::getDoubleTy(Ctx), Pointer, Pointer, Pointer, Int,
                         Int, Pointer, Pointer, Pointer, Pointer, Int, Int, Int, Int, Int, Int);
}

GlobalVariable &pollyufc::getSite(RegionRecord &Region, Module &M) {
  if (!Region.Site) {
    StructType *Type = getSiteType(M.getContext());
    auto *Site = new GlobalVariable(M, Type, /*isConstant=*/false, GlobalValue::PrivateLinkage,
                                    Constant::getNullValue(Type), "pollyufc.site");
    Site->setExternallyInitialized(true);
    Region.Site = Site;
    Region.HasCalls = true;
  }
  return *cast<GlobalVariable>(Region.Site);
}

/// An object holds no more of a path than it does without the plugin: that of its debug
/// information, to which clang has applied the prefix maps, or else the file's name alone.
static StringRef getFileToEmit(const Place &Start) {
  const DISubprogram *Source =
      Start.Location ? Start.Location->getScope()->getSubprogram() : nullptr;
  bool HasDebugInfo = Source && Source->getUnit()->getEmissionKind() != DICompileUnit::NoDebug;
  return HasDebugInfo ? StringRef(Start.File) : sys::path::filename(Start.File);
}

static Constant *pointTo(Constant *Data, Module &M, SiteConstants &Shared) {
  GlobalVariable *&Global = Shared[Data];
  if (!Global) {
    Global = new GlobalVariable(M, Data->getType(), /*isConstant=*/true,
                                GlobalValue::PrivateLinkage, Data, "pollyufc.data");
    Global->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
    Global->setAlignment(M.getDataLayout().getABITypeAlign(Data->getType()));
  }
  return Global;
}

static Constant *buildSite(const RegionRecord &Region, const Settings &Options, Module &M,
                           SiteConstants &Shared) {
  LLVMContext &Ctx = M.getContext();
  PointerType *Pointer = PointerType::getUnqual(Ctx);
  Constant *Null = ConstantPointerNull::get(Pointer);
  auto Int = [&](uint64_t Value) { return ConstantInt::get(Type::getInt32Ty(Ctx), Value); };
  auto PointTo = [&](Constant *Data) { return pointTo(Data, M, Shared); };
  auto Text = [&](StringRef Value) { return PointTo(ConstantDataArray::getString(Ctx, Value)); };
  auto Numbers = [&](const auto &Values) {
    return Values.empty() ? Null : PointTo(ConstantDataArray::get(Ctx, Values));
  };

  SmallVector<uint32_t> Lines;
  SmallVector<StringRef> Functions, Files;
  for (const Place &Phase : Region.Phases) {
    Lines.push_back(Phase.Location ? Phase.Location.getLine() : 0);
    Functions.push_back(Phase.Function);
    Files.push_back(getFileToEmit(Phase));
  }
  unsigned PlaceCount = all_equal(Functions) && all_equal(Files) ? 1 : Lines.size();
  auto Texts = [&](ArrayRef<StringRef> Values) {
    return Text(join(Values.take_front(PlaceCount), StringRef("", 1)));
  };
  SmallVector<Constant *> Names;
  for (const std::string &Name : Region.SizeNames)
    Names.push_back(Text(Name));
  Constant *NameTable =
      Names.empty() ? Null
                    : PointTo(ConstantArray::get(ArrayType::get(Pointer, Names.size()), Names));

  return ConstantStruct::get(
      getSiteType(Ctx),
      {Int(POLLYUFC_SITE_VERSION), Int(Options.Policy.objective), Null,
       ConstantFP::get(Type::getDoubleTy(Ctx), Options.Policy.max_slowdown_percent),
       Options.MachineText.empty() ? Null : Text(Options.MachineText), Numbers(Region.Summary),
       Numbers(Region.CoreTable), Int(Region.Summary.size()), Int(Region.CoreTable.size()),
       Texts(Functions), Texts(Files), Numbers(Lines), NameTable, Int(Names.size()),
       Int(Region.AddressCount), Int(Region.FixedCapKHz), Int(Region.IsParallel),
       Int(Region.EntryPhases), Int(PlaceCount)});
}

void pollyufc::completeSite(const RegionRecord &Region, const Settings &Options,
                            SiteConstants &Shared) {
  auto &Site = *cast<GlobalVariable>(Region.Site);
  Site.setInitializer(buildSite(Region, Options, *Site.getParent(), Shared));
  Site.setExternallyInitialized(false);
}

GlobalVariable &pollyufc::createMark(const Place &Start, const Explanation &Why,
                                     const Settings &Options, SiteConstants &Shared) {
  Module &M = *cast<Function>(Start.Holder)->getParent();
  PointerType *Pointer = PointerType::getUnqual(M.getContext());
  auto Text = [&](StringRef Value) {
    return Value.empty() ? ConstantPointerNull::get(Pointer)
                         : pointTo(ConstantDataArray::getString(M.getContext(), Value), M, Shared);
  };
  RegionRecord Region{};
  Region.Start = Start;
  Region.Phases = {Start};
  StructType *Type = StructType::get(getSiteType(M.getContext()), Pointer, Pointer, Pointer);
  auto *Mark = new GlobalVariable(M, Type, /*isConstant=*/false, GlobalValue::PrivateLinkage,
                                  nullptr, "pollyufc.mark");
  Mark->setInitializer(ConstantStruct::get(
      Type, {buildSite(Region, Options, M, Shared), Mark, Text(Why.Cause), Text(Why.Advice)}));
  return *Mark;
}
