#include "plugin/core/Trip.h"

#include "plugin/core/BackEnd.h"
#include "plugin/core/Frequency.h"
#include "plugin/support/LoopAnalyses.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;

namespace pollyufc::core {
namespace {

/// A store that is more trips away than this no longer holds up its load.
constexpr unsigned MaxStoreDistance = 4;

/// In a loop with more, the form of the counters moves the time by only a few percent.
constexpr unsigned MaxReducedAccesses = 12;

constexpr int64_t MinVectorBytes = 16;
constexpr float LineBytes = 64;

/// Bytes at a constant offset from a symbolic address, which moves by `Stride` in each trip.
struct ByteRange {
  const void *Base;
  const SCEV *Stride; ///< Null if it stays.
  int64_t Offset;
  int64_t Bytes;

  bool overlaps(const ByteRange &Other) const {
    return Base == Other.Base && Stride == Other.Stride && Offset < Other.Offset + Other.Bytes &&
           Other.Offset < Offset + Bytes;
  }
};

/// Finds what the machine code analyser does not see: chains that run through memory, and vectors
/// that straddle two lines. The back end keeps the IR address of each access, and scalar evolution
/// compares those.
class AccessTracker {
public:
  explicit AccessTracker(Function &F) : Loops(F) {}

  void addStore(const MachineMemOperand &Access, unsigned Step) {
    if (std::optional<ByteRange> Stored = rangeOf(Access, 0))
      Stores.emplace_back(*Stored, Step);
  }

  /// The latest store to the bytes that a step loads.
  std::optional<Producer> findStore(const MachineMemOperand &Access, unsigned Step) {
    for (unsigned Distance = 0; Distance <= MaxStoreDistance && !Stores.empty(); ++Distance) {
      std::optional<ByteRange> Loaded = rangeOf(Access, Distance);
      if (!Loaded)
        break;
      for (const auto &[Stored, Store] : reverse(Stores))
        if ((Distance > 0 || Store < Step) && Stored.overlaps(*Loaded))
          return Producer{Store, Distance};
    }
    return std::nullopt;
  }

  /// Arrays are taken to be aligned, so a vector is not if it lies a few elements further on.
  float splitShare(const MachineMemOperand &Access) {
    std::optional<ByteRange> Found = rangeOf(Access, 0);
    if (!Found || !Found->Stride || Found->Bytes < MinVectorBytes ||
        Found->Offset % Found->Bytes == 0)
      return 0;
    return std::min(float(Found->Bytes) / LineBytes, 1.0F);
  }

private:
  std::optional<ByteRange> rangeOf(const MachineMemOperand &Access, unsigned TripNumber) {
    if (!Access.getSize().hasValue())
      return std::nullopt;
    ByteRange Found = {Access.getPseudoValue(), nullptr, Access.getOffset(),
                       int64_t(Access.getSize().getValue().getKnownMinValue())};
    if (!Access.getValue())
      return isa_and_nonnull<FixedStackPseudoSourceValue>(Access.getPseudoValue())
                 ? std::optional(Found)
                 : std::nullopt;
    ScalarEvolution &SE = Loops.SE;
    const SCEV *Address = SE.getSCEV(const_cast<Value *>(Access.getValue()));
    if (const auto *Moving = dyn_cast<SCEVAddRecExpr>(Address); Moving && Moving->isAffine()) {
      Found.Stride = Moving->getStepRecurrence(SE);
      const SCEV *Trips = SE.getConstant(Found.Stride->getType(), TripNumber);
      Address = SE.getAddExpr(Moving->getStart(), SE.getMulExpr(Found.Stride, Trips));
    } else if (TripNumber > 0 && !Loops.LI.empty() &&
               !SE.isLoopInvariant(Address, *Loops.LI.begin())) {
      return std::nullopt;
    }
    if (const auto *Sum = dyn_cast<SCEVAddExpr>(Address)) {
      const auto *Offset = dyn_cast<SCEVConstant>(Sum->getOperand(0));
      if (Offset && Offset->getAPInt().isSignedIntN(48)) {
        Found.Offset += Offset->getAPInt().getSExtValue();
        Address = SE.getMinusSCEV(Address, Offset);
      }
    }
    Found.Base = Address;
    return Found;
  }

  LoopAnalyses Loops;
  SmallVector<std::pair<ByteRange, unsigned>> Stores;
};

bool isScaffolding(const MachineInstr &MI) {
  if (MI.isMetaInstruction() || MI.isReturn() || MI.isUnconditionalBranch() ||
      MI.getFlag(MachineInstr::FrameSetup) || MI.getFlag(MachineInstr::FrameDestroy))
    return true;
  return MI.hasOneMemOperand() && MI.memoperands().front()->isVolatile() &&
         (MI.canFoldAsLoad() || MI.mayStore());
}

StringRef calleeOf(const MachineInstr &Call) {
  for (const MachineOperand &Operand : Call.operands()) {
    if (Operand.isGlobal())
      return Operand.getGlobal()->getName();
    if (Operand.isSymbol())
      return Operand.getSymbolName();
  }
  return "";
}

/// The plain function whose code is most like that of a variant. A call of a vector variant is
/// taken to cost what one scalar call does.
StringRef scalarName(StringRef Name) {
  if (Name.starts_with("_ZGV"))
    Name = Name.rsplit('_').second;
  if (Name.consume_back("_finite"))
    Name.consume_front("__");
  if (Name.starts_with("fmin"))
    return "fmax";
  for (StringRef Rounding : {"ceil", "trunc", "rint", "nearbyint"})
    if (Name.starts_with(Rounding))
      return "floor";
  return Name;
}

/// The registers of a call's result and arguments follow those that its opcode implies.
void describeCall(const MachineInstr &MI, Step &S) {
  S.Call = scalarName(calleeOf(MI)).str();
  const MCInstrDesc &Opcode = MI.getDesc();
  for (const MachineOperand &Operand : MI.implicit_operands()) {
    if (!Operand.isReg() || Opcode.hasImplicitUseOfPhysReg(Operand.getReg()))
      continue;
    if (Operand.isUse()) {
      S.Inst.addOperand(MCOperand::createReg(Operand.getReg()));
    } else if (!S.HasResult) {
      S.Inst.insert(S.Inst.begin(), MCOperand::createReg(Operand.getReg()));
      S.HasResult = true;
    }
  }
}

/// A register whose value does not matter is left out, as a later pass breaks that dependence.
MCOperand lower(const MachineOperand &Operand) {
  if (Operand.isReg())
    return MCOperand::createReg(Operand.isUndef() && Operand.isUse() ? MCRegister()
                                                                     : Operand.getReg().asMCReg());
  return MCOperand::createImm(Operand.isImm() ? Operand.getImm() : 0);
}

/// A branch shares the slot of its comparison. Floating-point arithmetic shares that of its load,
/// unless the address has an index.
unsigned countSlots(const MachineInstr &MI) {
  constexpr unsigned IndexInAddress = 2;
  if (MI.isConditionalBranch())
    return 0;
  if (!MI.mayLoad() || !MI.getDesc().mayRaiseFPException())
    return 1;
  for (auto [Number, Operand] : enumerate(MI.getDesc().operands()))
    if (Operand.OperandType == MCOI::OPERAND_MEMORY &&
        Number + IndexInAddress < MI.getNumOperands()) {
      const MachineOperand &Index = MI.getOperand(Number + IndexInAddress);
      return Index.isReg() && Index.getReg() ? 2 : 1;
    }
  return 1;
}

Step describe(const MachineInstr &MI, double Runs) {
  StringRef Name = MI.getMF()->getSubtarget().getInstrInfo()->getName(MI.getOpcode());
  Step S = {{},           float(Runs), countSlots(MI), MI.isMoveReg(), Name.contains("GATHER"),
            std::nullopt, false,       std::nullopt};
  S.Inst.setOpcode(MI.getOpcode());
  if (MI.isCall()) {
    describeCall(MI, S);
    return S;
  }
  for (const MachineOperand &Operand : MI.explicit_operands())
    S.Inst.addOperand(lower(Operand));
  return S;
}

void describeAccesses(Trip &T, ArrayRef<const MachineInstr *> Code, Function &F) {
  AccessTracker Tracker(F);
  for (auto [Number, MI] : enumerate(Code)) {
    for (const MachineMemOperand *Access : MI->memoperands()) {
      T.Steps[Number].SplitShare = Tracker.splitShare(*Access);
      if (Access->isStore())
        Tracker.addStore(*Access, Number);
    }
  }
  for (auto [Number, MI] : enumerate(Code))
    for (const MachineMemOperand *Access : MI->memoperands())
      if (Access->isLoad() && !T.Steps[Number].Store)
        T.Steps[Number].Store = Tracker.findStore(*Access, Number);
}

/// A lone block may have been split, as for a select; its parts all count.
MapVector<MachineBasicBlock *, double> blocksOf(MachineFunction &MF, const MachineLoopInfo &Loops) {
  if (!Loops.empty())
    return runsInOneTrip(**Loops.begin());
  MapVector<MachineBasicBlock *, double> Blocks;
  for (MachineBasicBlock &MBB : MF)
    Blocks[&MBB] = 1;
  return Blocks;
}

Trip describeTrip(MachineFunction &MF, const MachineLoopInfo &Loops) {
  Trip T;
  T.IsLoop = !Loops.empty();
  SmallVector<const MachineInstr *> Code;
  for (const auto &[MBB, Runs] : blocksOf(MF, Loops)) {
    for (const MachineInstr &MI : *MBB) {
      if (isScaffolding(MI))
        continue;
      Code.push_back(&MI);
      T.Steps.push_back(describe(MI, Runs));
    }
  }
  describeAccesses(T, Code, MF.getFunction());
  return T;
}

} // namespace

std::vector<Trip> compileTrips(Module &M, TargetMachine &TM) {
  std::vector<Trip> Trips;
  runBackEnd(M, TM, MaxReducedAccesses, [&](MachineFunction &MF, const MachineLoopInfo &Loops) {
    Trips.push_back(describeTrip(MF, Loops));
  });
  return Trips;
}

} // namespace pollyufc::core
