#include "plugin/support/LibraryCalls.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace pollyufc;

static bool fitsParameter(const Value &Word, char Letter, bool IsFortran) {
  Type *Kind = Word.getType();
  bool IsPointer = Kind->isPointerTy() && Kind->getPointerAddressSpace() == 0;
  bool IsInteger = Kind->isIntegerTy() && Kind->getIntegerBitWidth() <= 64;
  if (IsFortran || StringRef("ABCDEFGHMNPXYab").contains(Letter))
    return IsPointer;
  return IsInteger || (IsPointer && !StringRef("LRSjklmnostxy").contains(Letter));
}

/// What follows the routine's own parameters can only be the lengths of Fortran's options.
static bool collectArguments(LibraryCall &Found) {
  StringRef Letters = Found.Routine.parameters;
  bool IsFortran = pollyufc_routine_is_fortran(&Found.Routine);
  unsigned RealCount = 0;
  for (Value *Argument : Found.Call->args()) {
    if (Argument->getType()->isFloatTy() || Argument->getType()->isDoubleTy()) {
      Found.Beta = ++RealCount == 2 ? Argument : Found.Beta;
    } else if (Found.Words.size() < Letters.size()) {
      if (!fitsParameter(*Argument, Letters[Found.Words.size()], IsFortran))
        return false;
      Found.Words.push_back(Argument);
    } else if (!Argument->getType()->isIntegerTy() || !IsFortran) {
      return false;
    }
  }
  return Found.Words.size() == Letters.size();
}

std::optional<LibraryCall> LibraryCallFinder::find(CallBase &Call) {
  const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  if (!Callee || !Callee->isDeclarationForLinker() || Call.isMustTailCall())
    return std::nullopt;
  StringRef Symbol = GlobalValue::dropLLVMManglingEscape(Callee->getName());
  auto [Known, IsNew] = Routines.try_emplace(Callee);
  if (pollyufc_routine Routine; IsNew && pollyufc_routine_find(Symbol.str().c_str(), &Routine))
    Known->second = Routine;
  if (!Known->second)
    return std::nullopt;
  LibraryCall Found{&Call, Symbol, *Known->second, {}};
  if (Found.Routine.family == POLLYUFC_FAMILY_STRING || pollyufc_routine_is_fork(&Found.Routine) ||
      !collectArguments(Found))
    return std::nullopt;
  return Found;
}

SmallVector<LibraryCall> LibraryCallFinder::findAll(Function &F) {
  SmallVector<LibraryCall> Calls;
  for (Instruction &I : instructions(F))
    if (isa<CallInst, InvokeInst>(I))
      if (std::optional<LibraryCall> Found = find(cast<CallBase>(I)))
        Calls.push_back(std::move(*Found));
  return Calls;
}
