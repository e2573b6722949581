// Regions stand beside guaranteed tail calls, setjmp, exceptions and the suspensions of coroutines.
// RUN: %build_recorder
// DEFINE: %{flags} =
// DEFINE: %{check} = %ufc_clang --driver-mode=g++ -std=c++20 %{flags} %s %recorder -o %t && \
// DEFINE:   %t | FileCheck %s --match-full-lines
// REDEFINE: %{flags} = -O1
// RUN: %{check}
// REDEFINE: %{flags} = -O3
// RUN: %{check}
#include <coroutine>
#include <csetjmp>
#include <cstdio>

namespace {

constexpr int Size = 5000;
long Cells[Size];
volatile int Length = Size;
std::jmp_buf Start;

void add(int Count, long Value) {
  for (int I = 0; I < Count; I++)
    Cells[I] += Value;
}

__attribute__((noinline)) long descend(long Depth) {
  if (Depth == 0)
    return Cells[7];
  add(Depth == 3 ? Length : 1, 1);
  [[clang::musttail]] return descend(Depth - 1);
}

__attribute__((noinline)) long jump() {
  int Returned = setjmp(Start);
  add(Length, 10);
  if (!Returned)
    std::longjmp(Start, 1);
  return Cells[7];
}

__attribute__((noinline)) void fail() { throw 100; }

__attribute__((noinline)) long recover() {
  try {
    fail();
  } catch (int Value) {
    add(Length, Value);
  }
  return Cells[7];
}

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    static std::suspend_always initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> Handle;
};

__attribute__((noinline)) Task steps(int Count) {
  add(Count, 1000);
  co_await std::suspend_always();
  add(Count, 1000);
}

} // namespace

// CHECK:      enter {{.*}}
// CHECK-NEXT: exit {{.*}}
// CHECK-NEXT: 1
// CHECK-COUNT-2: exit {{.*}}
// CHECK-NEXT: 21
// CHECK-NEXT: enter {{.*}}
// CHECK-NEXT: exit {{.*}}
// CHECK-NEXT: 121
// CHECK-NEXT: enter {{.*}}
// CHECK-NEXT: exit {{.*}}
// CHECK-NEXT: 1121
// CHECK-NEXT: enter {{.*}}
// CHECK-NEXT: exit {{.*}}
// CHECK-NEXT: 2121
int main() {
  std::printf("%ld\n", descend(3000000));
  std::printf("%ld\n", jump());
  std::printf("%ld\n", recover());
  Task Work = steps(Length);
  for (int Step = 0; Step < 2; Step++) {
    Work.Handle.resume();
    std::printf("%ld\n", Cells[7]);
  }
}
