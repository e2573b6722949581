#include "plugin/polly/Limit.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <cmath>
#include <csignal>
#include <cstring>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace pollyufc;

namespace {

/// A host that ignores SIGCHLD gets no exit status, so the child says here how it ended.
struct Shared {
  Limit Reached;
  bool Finished = false;
  volatile sig_atomic_t RanOutOfTime = false;
};

Shared *ChildState;

/// A lock that another thread held at the fork is never released, and waiting takes no CPU time.
constexpr unsigned DeadlockSeconds = 600;

void endAtLimit(int) {
  ChildState->RanOutOfTime = true;
  _exit(1);
}

/// The compiler's handlers would delete its output files and ask for a bug report.
void detachFromCompiler() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_DUMPABLE, 0);
  for (int Signal = 1; Signal < NSIG; ++Signal)
    if (struct sigaction Old; sigaction(Signal, nullptr, &Old) == 0 && Old.sa_handler != SIG_IGN)
      signal(Signal, SIG_DFL);
  sigset_t Timers;
  sigemptyset(&Timers);
  for (int Signal : {SIGPROF, SIGALRM}) {
    signal(Signal, endAtLimit);
    sigaddset(&Timers, Signal);
  }
  sigprocmask(SIG_UNBLOCK, &Timers, nullptr);
  alarm(DeadlockSeconds);
  auto Exit = [](void *, const char *Message, bool) {
    errs() << Message;
    errs().flush();
    _exit(1);
  };
  remove_fatal_error_handler();
  install_fatal_error_handler(Exit);
  remove_bad_alloc_error_handler();
  install_bad_alloc_error_handler(Exit);
}

void setCpuTimer(double Seconds) {
  itimerval Timer{};
  Timer.it_value.tv_sec = time_t(Seconds);
  Timer.it_value.tv_usec = suseconds_t(std::fmod(Seconds, 1) * 1e6);
  setitimer(ITIMER_PROF, &Timer, nullptr);
}

std::optional<std::string> readWhole(int File) {
  auto Buffer = MemoryBuffer::getOpenFile(File, "polly", /*FileSize=*/-1);
  return Buffer ? std::optional((*Buffer)->getBuffer().str()) : std::nullopt;
}

} // namespace

void Limit::start(std::optional<int> Started, double CpuSeconds) {
  Step = Started;
  setCpuTimer(CpuSeconds);
}

void Limit::stop() {
  Step.reset();
  setCpuTimer(0);
}

void Limit::giveUp(int Given) {
  Reason = Given;
  errs().flush();
  _exit(1);
}

/// What the child prints, such as Polly's remarks, is shown only if its work counts.
LimitedRun pollyufc::runWithinLimit(function_ref<void(Limit &, raw_ostream &)> Work) {
  void *Page =
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (Page == MAP_FAILED)
    return {};
  Shared &State = *new (Page) Shared;
  int Output = memfd_create("output", MFD_CLOEXEC), Messages = memfd_create("stderr", MFD_CLOEXEC);
  scope_exit Release([&] {
    close(Output);
    close(Messages);
    munmap(Page, sizeof(Shared));
  });
  errs().flush();
  pid_t Child = Output < 0 || Messages < 0 ? -1 : fork();
  if (Child == 0) {
    ChildState = &State;
    detachFromCompiler();
    dup2(Messages, STDERR_FILENO);
    raw_fd_ostream Stream(Output, /*shouldClose=*/false);
    Work(State.Reached, Stream);
    Stream.flush();
    errs().flush();
    State.Finished = !Stream.has_error();
    _exit(0);
  }
  if (Child < 0)
    return {std::nullopt, false, {}, sys::StrError()};
  int Status = 0;
  sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0);
  std::string Printed = readWhole(Messages).value_or("");
  if (State.Finished) {
    errs() << Printed;
    return {readWhole(Output), false, State.Reached, {}};
  }
  if (Printed.empty() && WIFSIGNALED(Status))
    Printed = strsignal(WTERMSIG(Status));
  return {std::nullopt, State.RanOutOfTime != 0, State.Reached,
          StringRef(Printed).split('\n').first.str()};
}
