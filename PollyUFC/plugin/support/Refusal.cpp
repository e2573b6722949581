#include "plugin/support/Refusal.h"

#include <array>

using namespace llvm;
using namespace pollyufc;

namespace {

struct Wording {
  StringLiteral Name, Message, Hint;
};

/// In the order of Reason.
constexpr std::array<Wording, 14> Wordings = {{
    {"annotated", "its function is annotated to be left alone", "remove the annotation"},
    {"not-optimized", "its function is not optimized", "compile it with -O1 or higher"},
    {"calling-convention", "its function must keep registers that a call to the runtime changes",
     "move it to an ordinary function"},
    {"vector-library", "calls around it could change which of its calls go to the vector library",
     "add -fapprox-func or -ffast-math, or build without ThinLTO"},
    {"call", "it calls",
     "let the callee be inlined, move the call out of the loop, or mark the work by hand with "
     "pollyufc.h"},
    {"synchronization", "it has a volatile access or a loop on an atomic one, so it may wait",
     "move that operation out of the loop"},
    {"control-flow", "it has a jump that makes no plain loop", "write it with for, while and if"},
    {"trip-count", "its number of iterations is not known when it starts",
     "count to a bound that is held in a local variable"},
    {"bound", "a loop's bound changes with data, or is not affine in the loops around it",
     "make each bound a sum of sizes and constant multiples of the outer counters"},
    {"varying-base", "an array's address changes inside it, as with rows behind pointers",
     "store the rows in one block, and index it as a[i * n + j]"},
    {"subscript", "a subscript depends on data, or is not affine in the loop counters",
     "index by sums of counters times fixed strides, or mark the work by hand with pollyufc.h"},
    {"too-large", "it has more sizes, arrays, statements or loop levels than a summary holds",
     "split it into smaller nests"},
    {"too-complex", "describing it took more than the quota of isl operations",
     "simplify its conditions, or split it into smaller nests"},
    {"holds-region", "it holds a region", "none is needed"},
}};
static_assert(Wordings.size() == size_t(Reason::HoldsRegion) + 1);

} // namespace

StringRef Refusal::name() const { return Wordings[size_t(Why)].Name; }

std::string Refusal::message() const {
  return Wordings[size_t(Why)].Message.str() + (Callee.empty() ? "" : " " + Callee) +
         (IsFrame ? " (the loops inside it are modelled by themselves)" : "");
}

StringRef Refusal::hint() const { return Wordings[size_t(Why)].Hint; }
