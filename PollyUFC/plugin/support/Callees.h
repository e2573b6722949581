// What a call is. A name counts only for a function that the program does not define itself, and
// only with the library's own prototype.
#ifndef POLLYUFC_PLUGIN_SUPPORT_CALLEES_H
#define POLLYUFC_PLUGIN_SUPPORT_CALLEES_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class Argument;
class CallBase;
class Function;
class Instruction;
class TargetLibraryInfo;
class Value;
} // namespace llvm

namespace pollyufc {

/// Without a signature, a Fortran module, or the suffix of an outlined or specialised copy.
std::string getSourceName(llvm::StringRef Symbol);

/// A function of libm from numbers to a number, or the compiler's own complex arithmetic.
bool isMathCall(const llvm::CallBase &Call, const llvm::TargetLibraryInfo &TLI);

/// A math call that LLVM knows to return, to read no memory and to write none but errno.
bool isPureButForErrno(const llvm::CallBase &Call, const llvm::TargetLibraryInfo &TLI);

/// Whether \p I is a call that may take any time and touch any memory.
bool isOpaqueCall(const llvm::Instruction &I, const llvm::TargetLibraryInfo &TLI);

/// Whether \p F has calls that a vector library could take, though no flag allows approximations.
/// Such a library rounds in its own way, so the results depend on just how the loops are
/// vectorised.
bool mayCallVectorLibrary(const llvm::Function &F, const llvm::TargetLibraryInfo &TLI);

/// The functions of LLVM's OpenMP runtime that matter to a loop.
enum class OpenMPCall {
  None,
  Fork,
  StaticInit,
  DispatchInit,
  DispatchNext,
  LoopEnd,
  Barrier,
  Other
};

OpenMPCall classifyOpenMPCall(const llvm::Value &V);
bool isOpenMPCall(const llvm::Instruction &I);
bool startsWorksharing(const llvm::Instruction &I);

/// The places of their arguments.
enum OpenMPArgument : unsigned {
  ForkBody = 2,
  ForkFirstShared = 3,
  StaticSchedule = 2,
  StaticLowerSlot = 4,
  StaticUpperSlot = 5,
  DispatchLower = 3,
  DispatchUpper = 4,
  NextLowerSlot = 3,
  NextUpperSlot = 4,
};

/// The bodies of the parallel constructs in \p F.
llvm::SmallVector<llvm::Function *> findOutlinedBodies(llvm::Function &F);

/// The value that the forking function shares through \p A, or null.
llvm::Value *findSharedValue(llvm::Argument &A);

} // namespace pollyufc

#endif
