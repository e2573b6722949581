// The least or greatest of some integers is the same in any order. In dynamic programs such as
//
//   P[i][j] = max(P[i][j], P[i][j - 1]);
//   for (k = i + 1; k < j; k++)
//     P[i][j] = max(P[i][j], P[i][k] + P[k + 1][j]);
//
// each loop over k waits for the whole of the last, through the first term. With that term last,
// the loops over j and k can be interchanged.
#ifndef POLLYUFC_PLUGIN_POLLY_EXTREMA_H
#define POLLYUFC_PLUGIN_POLLY_EXTREMA_H

namespace llvm {
class Loop;
class ScalarEvolution;
} // namespace llvm

namespace polly {
class Scop;
}

namespace pollyufc {

/// For an extremum in a scalar: a loop whose length changes starts it afresh, and its first value
/// joins it afterwards. Returns whether \p L was such a loop.
bool deferFirstTerm(llvm::Loop &L, llvm::ScalarEvolution &SE);

/// For those in arrays: the schedule runs the loop before the statements that came before it.
/// For a SCoP as Polly built it.
void deferFirstTerms(polly::Scop &S);

} // namespace pollyufc

#endif
