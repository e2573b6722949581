// An instrumented object can be loaded and unloaded again and again, with the shared library or its
// own copy of the static one, while a thread that ran its regions lives on.
//
// REQUIRES: plugin
// RUN: %host_cc %s -o %t && %ufc_clang -O2 -fPIC -DOBJECT -c %s -o %t.o
// RUN: clang -shared %t.o %link_runtime -o %t.so
// RUN: %make_mock && %on_mock POLLYUFC_TRACE=%t.json %t %t.so && grep -qx 2700000 %limit
// RUN: %events %t.json | grep 'total "scale" count=20 flops=200000000'
// RUN: clang -shared %t.o %build/lib/libPollyUFCRuntime.a -lm -o %t.so
// RUN: %make_mock && %on_mock %t %t.so && grep -qx 2700000 %limit

#ifdef OBJECT
void scale(long n, float *a) {
  for (long i = 0; i < n; i++)
    a[i] *= 3;
}
#else
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

enum { LENGTH = 10000000 };

static void *thread_run(void *path) {
  float *a = calloc(LENGTH, sizeof *a);
  for (int i = 0; i < 20; i++) {
    void *object = dlopen(path, RTLD_NOW);
    assert(object);
    ((void (*)(long, float *))dlsym(object, "scale"))(LENGTH, a);
    dlclose(object);
    assert(!dlopen(path, RTLD_NOW | RTLD_NOLOAD));
  }
  free(a);
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t thread;
  return pthread_create(&thread, NULL, thread_run, argv[argc - 1]) || pthread_join(thread, NULL);
}
#endif
