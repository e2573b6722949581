#include "plugin/support/Annotations.h"

#include "plugin/support/Callees.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace pollyufc;

static constexpr StringLiteral OffAttribute = "pollyufc-off";
static constexpr StringLiteral CapAttribute = "pollyufc-cap-khz";

/// Wide enough for any uncore, and narrow enough to catch a figure in MHz or Hz.
static constexpr uint32_t LowestCapKHz = 100000, HighestCapKHz = 10000000;

/// OpenMP has already moved some of the function's loops into functions of their own.
static void mark(Function &F, StringRef Attribute, StringRef Value) {
  if (F.hasFnAttribute(Attribute))
    return;
  F.addFnAttr(Attribute, Value);
  if (!F.hasFnAttribute(Attribute::AlwaysInline))
    F.addFnAttr(Attribute::NoInline);
  for (Function *Outlined : findOutlinedBodies(F))
    mark(*Outlined, Attribute, Value);
}

static void apply(Function &F, StringRef Request) {
  if (Request.trim().equals_insensitive("off"))
    return mark(F, OffAttribute, "");
  auto [Key, Value] = Request.split('=');
  uint32_t KHz;
  if (Key.trim().equals_insensitive("cap_khz") && !Value.trim().getAsInteger(10, KHz) &&
      KHz >= LowestCapKHz && KHz <= HighestCapKHz)
    return mark(F, CapAttribute, Value.trim());
  F.getContext().emitError("pollyufc: unknown annotation 'pollyufc:" + Request + "' on " +
                           F.getName() + "; choose pollyufc:off, or pollyufc:cap_khz=N with N " +
                           "from " + Twine(LowestCapKHz) + " to " + Twine(HighestCapKHz));
}

void pollyufc::applyAnnotations(Module &M) {
  const GlobalVariable *Table = M.getNamedGlobal("llvm.global.annotations");
  if (!Table || !Table->hasInitializer())
    return;
  for (const Use &Row : Table->getInitializer()->operands()) {
    const auto *Entry = dyn_cast<ConstantStruct>(Row);
    if (!Entry || Entry->getNumOperands() < 2)
      continue;
    auto *F = dyn_cast<Function>(Entry->getOperand(0)->stripPointerCasts());
    StringRef Text;
    if (F && getConstantStringInfo(Entry->getOperand(1), Text) &&
        Text.consume_front_insensitive("pollyufc:"))
      apply(*F, Text);
  }
}

SmallPtrSet<const Function *, 8> pollyufc::findAnnotatedCallees(const Module &M) {
  SmallVector<const Function *> Open;
  for (const Function &F : M)
    if (F.hasFnAttribute(OffAttribute) || F.hasFnAttribute(CapAttribute))
      Open.push_back(&F);
  SmallPtrSet<const Function *, 8> Callees;
  while (!Open.empty())
    for (const Instruction &I : instructions(*Open.pop_back_val()))
      for (const Value *Operand : I.operands())
        if (const auto *Callee = dyn_cast<Function>(Operand);
            Callee && !Callee->hasFnAttribute(Attribute::NoInline) && Callees.insert(Callee).second)
          Open.push_back(Callee);
  return Callees;
}

bool pollyufc::isLeftAlone(const Function &F) { return F.hasFnAttribute(OffAttribute); }

uint32_t pollyufc::getFixedCapKHz(const Function &F) {
  return F.getFnAttributeAsParsedInteger(CapAttribute);
}
