#include "plugin/support/Refusal.h"

#include "llvm/Support/FormatVariadic.h"

#include <array>

using namespace llvm;
using namespace pollyufc;

namespace {

struct Wording {
  StringLiteral Name, Message, Hint;
};

constexpr StringLiteral NoHint = "none is needed";

/// In the order of Reason.
constexpr std::array<Wording, 18> Wordings = {{
    {"annotated", "its function is annotated to be left alone", "remove the annotation"},
    {"not-optimized", "its function is not optimized", "compile it with -O1 or higher"},
    {"calling-convention", "its function must keep registers that a call to the runtime changes",
     "move it to an ordinary function"},
    {"vector-library", "calls around it could change which of its calls go to the vector library",
     "add -fapprox-func or -ffast-math, or build without ThinLTO"},
    {"call", "it calls {0}",
     "define that function in this file, or mark the work by hand with pollyufc.h"},
    {"call", "it calls {0}", "if it has work of its own, give that a loop without the call"},
    {"call", "it calls {0}, whose loops are examined by themselves",
     "if those are short, mark the work by hand with pollyufc.h"},
    {"call", "it calls {0}, which is too long, recursive, replaceable or may throw",
     "mark the work by hand with pollyufc.h"},
    {"call", "it starts a parallel region, whose loops are examined by themselves", NoHint},
    {"call", "it holds an OpenMP construct, so it may wait",
     "use a reduction or an atomic update in its place"},
    {"synchronization", "it has a volatile access or a loop on an atomic one, so it may wait",
     "move that operation out of the loop"},
    {"control-flow", "it has a jump that makes no plain loop", "write it with for, while and if"},
    {"trip-count", "its number of iterations is not known when it starts",
     "count its iterations up to a limit, as in for (i = 0; i < limit && !done; i++)"},
    {"bound", "the length of a loop or a copy in it changes too much for a mean",
     "mark the work by hand with pollyufc.h"},
    {"subscript", "an address in it is too complex, or data move it between runs of an inner nest",
     "mark the work by hand with pollyufc.h"},
    {"too-large", "it has more sizes, arrays, statements or loop levels than a summary holds",
     "split it into smaller nests"},
    {"too-complex", "describing it took more than the quota of isl operations",
     "simplify its conditions, or split it into smaller nests"},
    {"holds-region", "it holds a region", NoHint},
}};
static_assert(Wordings.size() == size_t(Reason::HoldsRegion) + 1);

} // namespace

StringRef Refusal::name() const { return Wordings[size_t(Why)].Name; }

std::string Refusal::message() const {
  return formatv(/*Validate=*/false, Wordings[size_t(Why)].Message.str().c_str(), Callee).str() +
         (IsFrame ? " (the loops inside it are modelled by themselves)" : "");
}

StringRef Refusal::hint() const { return IsFrame ? NoHint : Wordings[size_t(Why)].Hint; }
