// A region loses its cap however it is left, while the program goes on and calls the library no
// more. The model expects each of these to last for hours, except the one that tests the lease.
//
// Its own polling loops would vote on the limit if they were learned.
//
// REQUIRES: plugin
// RUN: %ufc_clang -O2 -I%source/runtime/include -c %s -o %t.o
// RUN: %host_cc %t.o %link_runtime -lstdc++ -o %t
// RUN: %make_mock && %on_mock POLLYUFC_LEARN=off %t | grep -c 'limit 2700000' | grep -x 7
//
// A module that only catches needs no runtime.
//
// RUN: echo 'void f(); int main() { try { f(); } catch (int) {} } void f() { throw 1; }' > %t.cpp
// RUN: %ufc_clang -O2 %t.cpp -lstdc++ -o %t.alone && %t.alone

#include "Inputs/watch.h"

#include <csetjmp>
#include <csignal>
#include <pollyufc.h>
#include <pthread.h>
#include <unistd.h>

enum { CAPPED_KHZ = 1200000, FREE_KHZ = 2700000 };

static sigjmp_buf landing;

POLLYUFC_FIXED_CAP(1200000) __attribute__((noinline)) void relax(long steps, double *cells) {
  for (long step = 0; step < steps; step++)
    for (long i = 1; i < 1000; i++)
      cells[i] = 0.5 * (cells[i] + cells[i - 1]);
}

static void *relax_for_hours(void *unused) {
  static double cells[1000];
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
  relax(1L << 36, cells);
  return unused;
}

static void *interrupt_when_capped(void *thread) {
  limit_await(CAPPED_KHZ);
  pthread_kill(*static_cast<pthread_t *>(thread), SIGUSR1);
  return nullptr;
}

__attribute__((noinline)) static void mark_begin(double flops) {
  pollyufc_region_begin("left", flops, 0, 1);
  limit_await(CAPPED_KHZ);
}

static void jumps_leave() {
  pthread_t self = pthread_self(), other;
  signal(SIGUSR1, [](int) { siglongjmp(landing, 1); });
  pthread_create(&other, nullptr, interrupt_when_capped, &self);
  if (!sigsetjmp(landing, 1))
    relax_for_hours(nullptr);
  limit_await(FREE_KHZ);
  pthread_join(other, nullptr);

  if (!sigsetjmp(landing, 0)) {
    mark_begin(1e15);
    siglongjmp(landing, 1);
  }
  limit_await(FREE_KHZ);

  try {
    mark_begin(1e15);
    throw 1;
  } catch (int) {
    limit_await(FREE_KHZ);
  }
}

static void threads_leave() {
  pthread_t thread;
  pthread_create(&thread, nullptr, relax_for_hours, nullptr);
  limit_await(CAPPED_KHZ);
  pthread_cancel(thread);
  pthread_join(thread, nullptr);
  limit_await(FREE_KHZ);

  pthread_create(
      &thread, nullptr,
      [](void *) -> void * {
        mark_begin(1e15);
        pthread_exit(nullptr);
      },
      nullptr);
  pthread_join(thread, nullptr);
  limit_await(FREE_KHZ);
}

/* An exception that is caught deeper than the region leaves it alone. */
__attribute__((noinline)) static void catch_within() {
  try {
    throw 1;
  } catch (int) {
    pollyufc_region inner = pollyufc_region_begin("streams", 0, 1e14, 1);
    limit_await(FREE_KHZ);
    pollyufc_region_end(inner);
  }
}

int main() {
  jumps_leave();
  threads_leave();
  {
    pollyufc::scoped_region outer("outer", 1e15, 0);
    limit_await(CAPPED_KHZ);
    catch_within();
    limit_await(CAPPED_KHZ);
  }
  pollyufc_region_end(pollyufc_region_begin("streams", 0, 1e14, 1));
  mark_begin(2e10);
  limit_await(FREE_KHZ);
  return 0;
}
