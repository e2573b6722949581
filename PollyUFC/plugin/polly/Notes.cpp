#include "plugin/polly/Notes.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/GlobalValue.h"

#include <cstring>

using namespace llvm;
using namespace pollyufc;

namespace {

// A binding must name every member, so one that is added to a struct cannot be forgotten here.

auto membersOf(Notes &Whole) {
  auto &[Regions, KeptSchedules, KeptLoops] = Whole;
  return std::tie(Regions, KeptSchedules, KeptLoops);
}

auto membersOf(RegionRecord &Whole) {
  auto &[Id, Start, Phases, Statements, Summary, CoreTable, SizeNames, Sizes, Sources, AddressCount,
         FixedCapKHz, EntryPhases, IsParallel, IsUpperBound, IsEstimate, IsUnused, HasCalls, Site,
         Schedule, AnalysisSeconds, Description] = Whole;
  return std::tie(Id, Start, Phases, Statements, Summary, CoreTable, SizeNames, Sizes, Sources,
                  AddressCount, FixedCapKHz, EntryPhases, IsParallel, IsUpperBound, IsEstimate,
                  IsUnused, HasCalls, Site, Schedule, AnalysisSeconds, Description);
}

/// The receiver knows the holder.
auto membersOf(Place &Whole) {
  auto &[Function, File, Location, Holder] = Whole;
  return std::tie(Function, File, Location);
}

auto membersOf(ScheduleChoice &Whole) {
  auto &[Generate, Name, Candidates, Sizes, Note] = Whole;
  return std::tie(Generate, Name, Candidates, Sizes, Note);
}

auto membersOf(ScheduleChoice::Candidate &Whole) {
  auto &[Name, Seconds] = Whole;
  return std::tie(Name, Seconds);
}

template <typename T> constexpr bool IsPlain = std::is_trivially_copyable_v<T>;

class Encoder {
public:
  explicit Encoder(LLVMContext &Ctx) : Ctx(Ctx) {}

  template <typename T> Metadata *operator()(T &Item) {
    if constexpr (IsPlain<T>)
      return bytes(&Item, sizeof Item);
    else
      return std::apply([&](auto &...Members) { return MDTuple::get(Ctx, {(*this)(Members)...}); },
                        membersOf(Item));
  }

  template <typename T> Metadata *operator()(std::vector<T> &Items) {
    if constexpr (IsPlain<T>) {
      return bytes(Items.data(), Items.size() * sizeof(T));
    } else {
      SmallVector<Metadata *> Parts;
      for (T &Item : Items)
        Parts.push_back((*this)(Item));
      return MDTuple::get(Ctx, Parts);
    }
  }

  Metadata *operator()(SizeSources &Sources) {
    SmallVector<Metadata *> Parts;
    for (auto &[Name, Value] : Sources)
      Parts.append({MDString::get(Ctx, Name), (*this)(Value)});
    return MDTuple::get(Ctx, Parts);
  }

  template <typename T> Metadata *operator()(std::optional<T> &Item) {
    return Item ? (*this)(*Item) : nullptr;
  }
  Metadata *operator()(std::string &Text) { return MDString::get(Ctx, Text); }
  Metadata *operator()(DebugLoc &Location) { return Location.get(); }
  Metadata *operator()(WeakTrackingVH &Global) {
    return Global ? ValueAsMetadata::get(Global) : nullptr;
  }

private:
  Metadata *bytes(const void *Start, size_t Count) {
    return MDString::get(Ctx, StringRef(static_cast<const char *>(Start), Count));
  }

  LLVMContext &Ctx;
};

struct Decoder {
  template <typename T> void operator()(const Metadata *From, T &Item) {
    if constexpr (IsPlain<T>) {
      std::memcpy(&Item, text(From).bytes_begin(), sizeof Item);
    } else {
      const MDOperand *Next = cast<MDNode>(From)->op_begin();
      std::apply([&](auto &...Members) { ((*this)(*Next++, Members), ...); }, membersOf(Item));
    }
  }

  template <typename T> void operator()(const Metadata *From, std::vector<T> &Items) {
    if constexpr (IsPlain<T>) {
      Items.resize(text(From).size() / sizeof(T));
      copy(text(From), reinterpret_cast<char *>(Items.data()));
    } else {
      for (const MDOperand &Part : cast<MDNode>(From)->operands())
        (*this)(Part, Items.emplace_back());
    }
  }

  void operator()(const Metadata *From, SizeSources &Sources) {
    for (ArrayRef Parts = cast<MDNode>(From)->operands(); !Parts.empty();
         Parts = Parts.drop_front(2))
      (*this)(Parts[1], Sources[text(Parts[0]).str()]);
  }

  template <typename T> void operator()(const Metadata *From, std::optional<T> &Item) {
    if (From)
      (*this)(From, Item.emplace());
  }
  void operator()(const Metadata *From, std::string &Text) { Text = text(From); }
  void operator()(const Metadata *From, DebugLoc &Location) {
    Location = cast_or_null<DILocation>(From);
  }
  void operator()(const Metadata *From, WeakTrackingVH &Global) {
    Global = From ? cast<ValueAsMetadata>(From)->getValue() : nullptr;
  }

  static StringRef text(const Metadata *From) { return cast<MDString>(From)->getString(); }
};

} // namespace

MDNode &pollyufc::encode(Notes &Sent, LLVMContext &Ctx) {
  return *cast<MDNode>(Encoder(Ctx)(Sent));
}

Notes pollyufc::decodeNotes(const MDNode &Encoded) {
  Notes Sent;
  Decoder()(&Encoded, Sent);
  return Sent;
}
