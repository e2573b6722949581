// LLVM's machine code analyser describes each instruction and bounds the trip's throughput. Its
// cycle-by-cycle pipeline is not run: it knows no chains through memory and no calls, and is too
// slow to run for every family. A pass over its latencies takes its place.
#include "plugin/core/Timing.h"

#include "llvm/MC/MCInstrAnalysis.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/MCA/InstrBuilder.h"
#include "llvm/MCA/Support.h"
#include "llvm/Target/TargetMachine.h"

#include <cmath>

extern "C" {
#include "model/core/libm.h"
}

using namespace llvm;

namespace pollyufc::core {
namespace {

/// The analyser counts whole cycles, so steps that do not always run are counted in fractions.
constexpr unsigned Fractions = 64;

/// An access that straddles two lines takes its port this many more times: two halves and a merge.
constexpr float SplitReplays = 2;

/// The scheduling class of a vector load or store that does nothing else.
unsigned plainAccessClass(const MCInstrInfo &Opcodes, bool IsStore) {
  auto Find = [&](StringRef Name) {
    unsigned Opcode = Opcodes.getNumOpcodes() - 1;
    while (Opcode > 0 && Opcodes.getName(Opcode) != Name)
      --Opcode;
    return Opcodes.get(Opcode).getSchedClass();
  };
  static const unsigned Load = Find("VMOVUPSYrm");
  static const unsigned Store = Find("VMOVUPSYmr");
  return IsStore ? Store : Load;
}

/// A step can start `Delay` cycles after its source has started.
struct Dependence {
  Producer From;
  float Delay;
};

struct Read {
  unsigned Unit;
  float Advance; ///< The cycles by which it comes after the start, as behind a folded load.
};

struct Node {
  float MicroOps = 1;
  float Latency = 0;
  float UnseenCycles = 0; ///< Of work that the model knows nothing of.
  SmallVector<Read, 4> Reads;
  SmallVector<std::pair<unsigned, float>, 2> Writes; ///< Register units, with their latencies.
  SmallVector<Dependence, 4> Dependences;
};

/// Links each read to the write before it, in this trip or in the last. The first of two passes
/// finds the writes that one trip leaves for the next.
void linkNodes(MutableArrayRef<Node> Nodes, const Trip &T) {
  SmallDenseMap<unsigned, std::pair<unsigned, float>, 64> LastWrite;
  for (bool IsLinking : {false, true}) {
    for (auto [Number, N] : enumerate(Nodes)) {
      for (const Read &R : IsLinking ? ArrayRef<Read>(N.Reads) : ArrayRef<Read>()) {
        auto Found = LastWrite.find(R.Unit);
        if (Found == LastWrite.end())
          continue;
        auto [Writer, Latency] = Found->second;
        N.Dependences.push_back({{Writer, Writer >= Number}, Latency - R.Advance});
      }
      for (auto [Unit, Latency] : N.Writes)
        LastWrite[Unit] = {Number, Latency};
    }
  }
  for (auto [N, S] : zip(Nodes, T.Steps))
    if (S.Store)
      N.Dependences.push_back({*S.Store, Nodes[S.Store->Step].Latency});
}

/// The cycles between trips in the steady state. Steps enter the core at the pace of `Throughput`,
/// but no more than a window ahead of the oldest that is unfinished, and start when their operands
/// are ready.
double steadyCycles(ArrayRef<Node> Nodes, double Throughput, unsigned Window, bool IsChained) {
  size_t Size = Nodes.size();
  size_t Measured = std::max<size_t>(Window / Size, Size < Window ? 4 : 1);
  size_t Steps = 2 * Measured * Size + Size;
  std::vector<float> Started(Steps);
  std::vector<float> Retired(Steps);
  float Pace = Throughput / Size;
  float Entered = 0;
  for (size_t First = 0, I = 0; First < Steps; First += Size) {
    for (const Node &N : Nodes) {
      Entered = std::max(Entered + Pace, I >= Window ? Retired[I - Window] : 0);
      float Start = Entered;
      for (const auto &[From, Delay] : N.Dependences)
        if (From.Distance == 0 || (IsChained && From.Distance * Size <= First))
          Start = std::max(Start, Started[First + From.Step - From.Distance * Size] + Delay);
      Started[I] = Start;
      Retired[I] = std::max(I ? Retired[I - 1] : 0, Start + N.Latency);
      ++I;
    }
  }
  double Elapsed = Retired[Steps - 1] - Retired[Steps - 1 - Measured * Size];
  return std::max(Throughput, Elapsed / Measured);
}

/// LLVM 22 gives Zen 5 the model of Zen 4. But Zen 5 dispatches 8 instructions in a cycle, not 6,
/// runs a 512-bit instruction as fast as its 256-bit twin, and adds floats a cycle sooner.
class Zen5Corrections {
public:
  static constexpr unsigned IssueWidth = 8;

  static bool areNeeded(const MCSubtargetInfo &STI) {
    return STI.getCPU() == "znver5" && STI.getSchedModel().IssueWidth < IssueWidth;
  }

  explicit Zen5Corrections(const MCInstrInfo &Opcodes) : Opcodes(Opcodes) {}

  /// The twin of VADDPDZrr is VADDPDZ256rr. Opcodes are in the order of their names.
  unsigned twinOf(unsigned Opcode) {
    auto [Entry, IsNew] = Twins.try_emplace(Opcode, Opcode);
    auto [Stem, Form] = Opcodes.getName(Opcode).rsplit('Z');
    if (!IsNew || Form.empty())
      return Entry->second;
    std::string Name = (Stem + "Z256" + Form).str();
    for (unsigned Twin = Opcode; Twin > 0 && Opcodes.getName(Twin).starts_with(Stem); --Twin)
      if (Opcodes.getName(Twin) == Name &&
          Opcodes.get(Twin).getNumOperands() == Opcodes.get(Opcode).getNumOperands())
        Entry->second = Twin;
    return Entry->second;
  }

  unsigned savedCycles(unsigned Opcode) const {
    StringRef Name = Opcodes.getName(Opcode);
    Name.consume_front("V");
    return (Name.consume_front("ADD") || Name.consume_front("SUB")) &&
           is_contained({"SS", "SD", "PS", "PD"}, Name.take_front(2));
  }

private:
  const MCInstrInfo &Opcodes;
  DenseMap<unsigned, unsigned> Twins;
};

class Analyser {
public:
  Analyser(const TargetMachine &TM, const MCSubtargetInfo &STI)
      : STI(STI), Model(STI.getSchedModel()), Opcodes(*TM.getMCInstrInfo()),
        Registers(*TM.getMCRegisterInfo()),
        Analysis(TM.getTarget().createMCInstrAnalysis(&Opcodes)), Instruments(STI, Opcodes),
        Builder(STI, Opcodes, Registers, Analysis.get(), Instruments, 0),
        Has512Bits(STI.checkFeatures("+avx512f")) {
    if (Zen5Corrections::areNeeded(STI))
      Zen5.emplace(Opcodes);
  }

  unsigned issueWidth() const { return Zen5 ? Zen5Corrections::IssueWidth : Model.IssueWidth; }

  /// The schedulers fill up before the reorder buffer does.
  unsigned window() const { return Model.MicroOpBufferSize / 2; }

  std::optional<TripTime> time(const Trip &T) {
    if (T.Steps.empty())
      return TripTime{0, 0};
    std::vector<Node> Nodes(T.Steps.size());
    Usage.assign(Model.getNumProcResourceKinds(), 0);
    double MicroOps = 0;
    double UnseenCycles = 0;
    for (auto [N, S] : zip(Nodes, T.Steps)) {
      if (S.Call)
        describeCall(S, pollyufc_libm_cost(STI.getCPU().str().c_str(), S.Call->c_str()), N);
      else if (!describe(S, N))
        return std::nullopt;
      MicroOps += S.Runs * N.MicroOps;
      UnseenCycles += S.Runs * N.UnseenCycles;
    }
    linkNodes(Nodes, T);
    double Throughput =
        UnseenCycles +
        mca::computeBlockRThroughput(Model, issueWidth(), MicroOps * Fractions, Usage) / Fractions;
    double Cycles = steadyCycles(Nodes, Throughput, window(), false);
    return TripTime{Cycles, T.IsLoop ? steadyCycles(Nodes, Throughput, window(), true) : 0};
  }

private:
  /// Registers that share their first unit, as xmm0 and zmm0 do, are one.
  unsigned unitOf(MCRegister Register) const {
    return static_cast<unsigned>(*Registers.regunits(Register).begin());
  }

  /// The width of the instruction's widest vector register.
  unsigned vectorBits(const MCInst &Inst) const {
    unsigned Bits = 128;
    for (const MCOperand &Operand : Inst) {
      StringRef Name = Operand.isReg() ? Registers.getName(Operand.getReg()) : "";
      Bits = std::max(Bits, Name.starts_with("ZMM") ? 512U : Name.starts_with("YMM") ? 256U : 0U);
    }
    return Bits;
  }

  /// The lanes of a gather or a scatter, or 0. VGATHERQPS has 64-bit indices and 32-bit elements.
  unsigned gatheredLanes(const MCInst &Inst) const {
    StringRef Name = Opcodes.getName(Inst.getOpcode());
    if (!Name.consume_front("VP"))
      Name.consume_front("V");
    if (!Name.consume_front("GATHER") && !Name.consume_front("SCATTER"))
      return 0;
    return vectorBits(Inst) / (Name.starts_with("DD") || Name.starts_with("DPS") ? 32 : 64);
  }

  void describeCall(const Step &S, pollyufc_call_cost Cost, Node &N) const {
    N.Latency = S.Runs * Cost.latency;
    N.UnseenCycles = Cost.cycles;
    for (auto [Number, Operand] : enumerate(S.Inst)) {
      if (Number == 0 && S.HasResult)
        N.Writes.emplace_back(unitOf(Operand.getReg()), N.Latency);
      else
        N.Reads.push_back({unitOf(Operand.getReg()), 0});
    }
  }

  bool describe(const Step &S, Node &N) {
    MCInst Inst = S.Inst;
    if (Zen5)
      Inst.setOpcode(Zen5->twinOf(Inst.getOpcode()));
    unsigned Saved = Zen5 ? Zen5->savedCycles(Inst.getOpcode()) : 0;
    std::unique_ptr<mca::Instruction> I =
        expectedToOptional(Builder.createInstruction(Inst, {})).value_or(nullptr);
    // A model holds placeholders for registers that its CPU does not have.
    if (!I || (!Has512Bits && vectorBits(Inst) == 512))
      return false;
    const MCSchedClassDesc *Class = Model.getSchedClassDesc(I->getDesc().SchedClassID);
    float Weight = S.IsMove ? 0 : S.Runs;
    N.MicroOps = I->getNumMicroOps();
    // AMD's models take a gather for one load. Zen 5 takes about a cycle for each lane.
    N.UnseenCycles = N.MicroOps <= 2 ? gatheredLanes(Inst) : 0;
    N.Latency = Weight * (I->getLatency() - Saved);
    for (const mca::ReadState &Use : I->getUses())
      if (Use.getRegisterID() && !Use.isIndependentFromDef())
        N.Reads.push_back(
            {unitOf(Use.getRegisterID()),
             Weight * STI.getReadAdvanceCycles(Class, Use.getDescriptor().UseIndex, 0)});
    for (const mca::WriteState &Def : I->getDefs())
      if (Def.getRegisterID())
        N.Writes.emplace_back(unitOf(Def.getRegisterID()), Weight * (Def.getLatency() - Saved));
    occupy(Class, Weight);
    if (S.SplitShare > 0)
      occupy(Model.getSchedClassDesc(
                 plainAccessClass(Opcodes, Opcodes.get(Inst.getOpcode()).mayStore())),
             Weight * S.SplitShare * SplitReplays);
    return true;
  }

  void occupy(const MCSchedClassDesc *Class, float Times) {
    for (const MCWriteProcResEntry &Entry :
         make_range(STI.getWriteProcResBegin(Class), STI.getWriteProcResEnd(Class)))
      Usage[Entry.ProcResourceIdx] += std::lround(Times * Fractions * Entry.ReleaseAtCycle);
  }

  const MCSubtargetInfo &STI;
  const MCSchedModel &Model;
  const MCInstrInfo &Opcodes;
  const MCRegisterInfo &Registers;
  std::unique_ptr<MCInstrAnalysis> Analysis;
  mca::InstrumentManager Instruments;
  mca::InstrBuilder Builder;
  bool Has512Bits;
  std::optional<Zen5Corrections> Zen5;
  std::vector<unsigned> Usage; ///< Of each resource in the trip being timed, in fractions.
};

} // namespace

FamilyTimes timeTrips(ArrayRef<Trip> Trips, const TargetMachine &TM, const char *Cpu) {
  FamilyTimes Times;
  Times.Trips.resize(Trips.size());
  if (!TM.getMCSubtargetInfo()->isCPUStringValid(Cpu))
    return Times;
  std::unique_ptr<MCSubtargetInfo> STI(
      TM.getTarget().createMCSubtargetInfo(TM.getTargetTriple(), Cpu, ""));
  if (!STI->getSchedModel().hasInstrSchedModel() || !STI->getSchedModel().isOutOfOrder())
    return Times;
  Analyser Family(TM, *STI);
  Times.IssueWidth = Family.issueWidth();
  Times.Window = Family.window();
  for (auto [Time, T] : zip(Times.Trips, Trips))
    Time = Family.time(T);
  return Times;
}

} // namespace pollyufc::core
