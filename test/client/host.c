// The host finds errno, its floating-point environment, its locale and its signals as it left them,
// and a thread needs no more than the smallest stack.
//
// RUN: %host_cc -D_GNU_SOURCE %s %link_runtime -o %t && rm -rf %t.locales && mkdir %t.locales
// RUN: localedef -c -f %inputs/ascii.charmap -i %inputs/comma.locale %t.locales/comma || true
// RUN: %make_mock && %on_mock LOCPATH=%t.locales POLLYUFC_MAX_SLOWDOWN=2.5 POLLYUFC_TRACE=%t.json \
// RUN:   %t 2>&1 | FileCheck %s --implicit-check-not=pollyufc
// RUN: %events %t.json | grep 'total "work" count=4000'
// CHECK: 0,5

#include "Inputs/watch.h"

#include <assert.h>
#include <errno.h>
#include <fenv.h>
#include <limits.h>
#include <locale.h>
#include <pollyufc.h>
#include <pthread.h>
#include <signal.h>

static void state_check(int flags) {
  assert(errno == EXDEV && fetestexcept(FE_ALL_EXCEPT) == flags && fegetround() == FE_UPWARD);
}

static void regions_run(int flags) {
  static const double flops[] = {1e3, 3e5, 1e12, 0, -1, 1e308};
  fesetround(FE_UPWARD);
  errno = EXDEV;
  for (int i = 0; i < 2000; i++) {
    pollyufc_region region = pollyufc_region_begin("work", flops[i % 6], flops[i / 6 % 6], i % 3);
    state_check(flags);
    pollyufc_region_end(region);
    state_check(flags);
  }
}

static void *thread_run(void *unused) {
  feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_ALL_EXCEPT);
  regions_run(0);
  assert(fegetexcept() == FE_ALL_EXCEPT);
  fedisableexcept(FE_ALL_EXCEPT);
  feraiseexcept(FE_DIVBYZERO);
  regions_run(FE_DIVBYZERO);

  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  assert(sigisemptyset(&blocked));
  printf("%.1f\n", 0.5);
  return unused;
}

int main(void) {
  assert(setlocale(LC_NUMERIC, "comma"));
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, NULL);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
  pthread_t thread;
  assert(pthread_create(&thread, &attributes, thread_run, NULL) == 0);
  return pthread_join(thread, NULL);
}
