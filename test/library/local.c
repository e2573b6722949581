// Two modules bring two libraries with the same symbols, and each call reaches its own. So it does
// after one module has taken the place of the other. A search for a BLAS finds none.
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d
// DEFINE: %{shared} = clang -O1 -shared -fPIC -L. -Wl,-rpath,%t.d
// RUN: %{shared} %S/Inputs/blas.c -o libnarrow.so -Wl,--hash-style=sysv
// RUN: %{shared} %S/Inputs/blas.c -o libwide.so -DINTEGER=int64_t
// RUN: %{shared} %S/Inputs/module.c -o narrow.so -lnarrow
// RUN: %{shared} %S/Inputs/module.c -o wide.so -lwide -DINTEGER=int64_t
// RUN: clang -D_GNU_SOURCE %s -o %t -ldl
// RUN: %regions --preload %t 2>&1 | FileCheck %s
// CHECK:      found none
// CHECK-NEXT: 4: 40000 4
// CHECK-NEXT: 8: 80000 8
// CHECK-NEXT: 4: 40000 4
// CHECK-NEXT: 8: 80000 8
// CHECK-NEXT: no error
// CHECK-NEXT: library zdotc_ count=4 n=80000 incx=1 incy=1 threads=4 flops=1920000
#include <dlfcn.h>
#include <stdio.h>

static void *module_run(const char *path) {
  void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  ((void (*)(void))dlsym(module, "module_run"))();
  return module;
}

int main(void) {
  if (!dlsym(RTLD_DEFAULT, "zdotc_") && !dlsym(RTLD_DEFAULT, "MPI_Barrier") && dlerror())
    fputs("found none\n", stderr);
  dlclose(module_run("./narrow.so"));
  module_run("./wide.so");
  module_run("./narrow.so");
  module_run("./wide.so");
  fputs(dlerror() ? "an error\n" : "no error\n", stderr);
}
