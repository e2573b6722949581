// A mark is left on each ordinary way out. The runtime hears of the others where they land.
// RUN: %build_standin
// RUN: %ufc_clang --driver-mode=g++ -O2 -g %s %standin -o %t && %t | FileCheck %s
#include <csetjmp>
#include <cstdio>

extern "C" long step(long);
extern "C" long other_step(long);

static std::jmp_buf landing;

struct Guard {
  ~Guard() { std::puts("destroyed"); }
};

static void fail(int how) {
  if (how == 1)
    throw 7;
  if (how == 2)
    std::longjmp(landing, 1);
}

static void (*volatile may_fail)(int) = fail;

// CHECK: mark returns:[[#@LINE+4]]
// CHECK-NEXT: leave returns:[[#@LINE+3]]
// CHECK: returned 3
__attribute__((noinline)) int returns(int n) {
  for (int i = 0; i < n; i++)
    if (step(1) == 4)
      return i;
  return -1;
}

// CHECK: mark breaks_out:[[#@LINE+8]]
// CHECK-NEXT: mark breaks_out:[[#@LINE+8]]
// CHECK-NEXT: leave breaks_out:[[#@LINE+7]]
// CHECK-NEXT: mark breaks_out:[[#@LINE+7]]
// CHECK-NEXT: leave breaks_out:[[#@LINE+6]]
// CHECK-NEXT: leave breaks_out:[[#@LINE+3]]
// CHECK-NEXT: broke out
__attribute__((noinline)) void breaks_out(int n) {
  for (int i = 0; i < n; i++) {
    other_step(i);
    for (int j = 0; j < n; j++)
      if (step(1) > 6)
        return;
  }
}

// CHECK: mark throws:[[#@LINE+9]]
// CHECK-NEXT: mark throws:[[#@LINE+9]]
// CHECK-NEXT: leave throws:[[#@LINE+8]]
// CHECK-NEXT: mark throws:[[#@LINE+8]]
// CHECK-NEXT: leave throws:[[#@LINE+7]]
// CHECK-NEXT: destroyed
// CHECK-NEXT: unwound
__attribute__((noinline)) void throws(int n) {
  Guard guard;
  for (int i = 0; i < n; i++) {
    other_step(i);
    may_fail(i);
  }
}

// CHECK: mark jumps:[[#@LINE+4]]
// CHECK-NEXT: unwound
// CHECK-NEXT: landed
__attribute__((noinline)) void jumps(int n) {
  for (int i = 0; i < n; i++)
    may_fail(i & 2);
}

int main(int argc, char **) {
  std::printf("returned %d\n", returns(9 * argc));
  breaks_out(9 * argc);
  std::puts("broke out");
  try {
    throws(9 * argc);
  } catch (int) { // NOLINT(bugprone-empty-catch): only the way out matters.
  }
  if (!setjmp(landing))
    jumps(9 * argc);
  std::puts("landed");
}
