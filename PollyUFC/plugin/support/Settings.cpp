#include "plugin/support/Settings.h"

#include "plugin/support/Analysis.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;
using namespace pollyufc;

namespace {

constexpr unsigned MaxThreads = 65536;

/// Several times what any of the kernels takes, and short enough not to pass for a stall.
constexpr double DefaultPollySeconds = 2.5;

// NOLINTBEGIN(bugprone-throwing-static-initialization): this is how LLVM registers options.
cl::OptionCategory Category("PolyUFC options");

/// Every option is read as text, so that each bad value gets an error in our own words.
struct Option : cl::opt<std::string> {
  Option(StringRef Name, StringRef Value, StringRef Help)
      : cl::opt<std::string>(Name, cl::value_desc(Value), cl::desc(Help), cl::cat(Category)) {}

  Error refuse(const Twine &Cause) const { return createStringError("-" + ArgStr + ": " + Cause); }
};

Option MachineOption("pollyufc-machine", "name|file", "A built-in profile or an INI file");
Option ObjectiveOption("pollyufc-objective", "edp|energy|performance", "What the cap minimises");
Option SlowdownOption("pollyufc-max-slowdown", "percent", "The most time that a cap may cost");
Option TransformOption("pollyufc-transform", "none|polly|tuned", "How loops are rescheduled");
Option LinkOption("pollyufc-link", "strong|weak|none", "How objects refer to the runtime");
Option LearnOption("pollyufc-learn", "true|false", "Whether code without a model is marked");
Option ThreadsOption("pollyufc-threads", "count", "Threads of parallel loops, for the report");
Option ParamsOption("pollyufc-params", "n=1000,m=50", "Run-time sizes, for the report");
Option CachesOption("pollyufc-caches", "32K:8,1M:16", "Plain LRU caches in place of the profile's");
Option ReportOption("pollyufc-report", "path", "A file or folder for the JSON report");
Option QuotaOption("pollyufc-analysis-quota", "operations", "isl's work on one region");
Option TimeOption("pollyufc-time-limit", "seconds", "Polly's CPU time for one SCoP");
// NOLINTEND(bugprone-throwing-static-initialization)

Error readMachine(Settings &Out) {
  pollyufc_error Cause;
  if (MachineOption.empty()) {
    if (!pollyufc_machine_load(nullptr, &Out.Machine, &Cause))
      return createStringError(Twine(Cause.message));
  } else {
    Owned<char> Text(pollyufc_machine_read_text(MachineOption.c_str(), &Cause));
    if (!Text || !pollyufc_machine_parse(Text.get(), MachineOption.c_str(), &Out.Machine, &Cause))
      return MachineOption.refuse(Cause.message);
    Out.MachineText = Text.get();
  }
  if (CachesOption.empty())
    return Error::success();
  pollyufc_hierarchy Caches;
  if (!pollyufc_hierarchy_parse(CachesOption.c_str(), &Caches, &Cause))
    return CachesOption.refuse(Cause.message);
  pollyufc_machine_set_hierarchy(&Out.Machine, &Caches);
  return Error::success();
}

Error readPolicy(Settings &Out) {
  pollyufc_error Cause;
  Out.Policy = pollyufc_policy_default();
  if (!ObjectiveOption.empty() &&
      !pollyufc_policy_parse_objective(ObjectiveOption.c_str(), &Out.Policy, &Cause))
    return ObjectiveOption.refuse(Cause.message);
  if (!SlowdownOption.empty() &&
      !pollyufc_policy_parse_max_slowdown(SlowdownOption.c_str(), &Out.Policy, &Cause))
    return SlowdownOption.refuse(Cause.message);
  return Error::success();
}

Error readTransform(Settings &Out) {
  auto Kind = StringSwitch<std::optional<TransformKind>>(StringRef(TransformOption).trim())
                  .CaseLower("none", TransformKind::None)
                  .CaseLower("polly", TransformKind::Polly)
                  .CaseLower("tuned", TransformKind::Tuned)
                  .Case("", TransformKind::Tuned)
                  .Default(std::nullopt);
  if (!Kind)
    return TransformOption.refuse("unknown value '" + TransformOption +
                                  "'; choose none, polly or tuned");
  Out.Transform = *Kind;
  return Error::success();
}

Error readLink(Settings &Out) {
  auto Kind = StringSwitch<std::optional<LinkKind>>(StringRef(LinkOption).trim())
                  .CaseLower("strong", LinkKind::Strong)
                  .CaseLower("weak", LinkKind::Weak)
                  .CaseLower("none", LinkKind::None)
                  .Case("", LinkKind::Strong)
                  .Default(std::nullopt);
  if (!Kind)
    return LinkOption.refuse("unknown value '" + LinkOption + "'; choose strong, weak or none");
  Out.Link = *Kind;
  return Error::success();
}

Error readLearn(Settings &Out) {
  auto Learns = StringSwitch<std::optional<bool>>(StringRef(LearnOption).trim())
                    .CasesLower({"true", "on", "1", ""}, true)
                    .CasesLower({"false", "off", "0"}, false)
                    .Default(std::nullopt);
  if (!Learns)
    return LearnOption.refuse("unknown value '" + LearnOption + "'; choose true or false");
  Out.Learns = *Learns;
  return Error::success();
}

/// Leaves \p Count alone if the option was not given.
template <typename T> Error readCount(const Option &Given, T Most, T &Count) {
  if (Given.empty() ||
      (!StringRef(Given).trim().getAsInteger(10, Count) && Count >= 1 && Count <= Most))
    return Error::success();
  return Given.refuse("'" + Given + "' is not a whole number from 1 to " + Twine(Most));
}

Error readCounts(Settings &Out) {
  Out.Threads = Out.Machine.cores;
  Out.AnalysisQuota = pollyufc_analysis_default_quota();
  if (Error Failure = readCount(ThreadsOption, MaxThreads, Out.Threads))
    return Failure;
  return readCount(QuotaOption, 1UL << 40, Out.AnalysisQuota);
}

Error readTimeLimit(Settings &Out) {
  Out.PollySeconds = DefaultPollySeconds;
  if (TimeOption.empty() || (!StringRef(TimeOption).trim().getAsDouble(Out.PollySeconds) &&
                             Out.PollySeconds >= 0.001 && Out.PollySeconds <= 300))
    return Error::success();
  return TimeOption.refuse("'" + TimeOption + "' is not a number of seconds from 0.001 to 300");
}

Error readParams(Settings &Out) {
  for (StringRef Item : split(StringRef(ParamsOption), ',')) {
    if (Item.trim().empty())
      continue;
    auto [Name, Text] = Item.split('=');
    int64_t Value;
    if (Name.trim().empty() || Text.trim().getAsInteger(10, Value))
      return ParamsOption.refuse("'" + Item +
                                 "' is not NAME=INTEGER within 64 bits, as in n=1000,m=50");
    if (Out.Params.try_emplace(Name.trim(), Value).first->second != Value)
      return ParamsOption.refuse("'" + Name.trim() + "' has two values");
  }
  return Error::success();
}

} // namespace

Expected<Settings> Settings::read() {
  Settings Out{};
  for (auto *Step : {readMachine, readPolicy, readTransform, readLink, readLearn, readCounts,
                     readTimeLimit, readParams})
    if (Error Failure = Step(Out))
      return Failure;
  Out.ReportPath = ReportOption;
  // A plain build stays quiet about a profile that it did not ask for.
  if (*Out.Machine.doubt && !(MachineOption.empty() && ReportOption.empty()))
    errs() << "pollyufc: note: " << Out.Machine.doubt << "\n";
  return Out;
}
