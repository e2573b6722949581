// No sanitizer sees the loads and tests that the plugin adds, here of a length that is never set.
// RUN: %build_recorder
// RUN: %ufc_clang -O1 -fsanitize=memory %s %recorder -o %t && %t | FileCheck %s
// RUN: %ufc_clang -O2 -fsanitize=address,undefined %s %recorder -o %t && %t | FileCheck %s
// RUN: %ufc_clang -O2 -fsanitize=thread -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR
#include <stdlib.h>

struct rows {
  int count, length;
};

int puts(const char *);

__attribute__((noinline)) void clear(const struct rows *shape, char *cells) {
  for (int i = 0; i < shape->count; i++)
    for (int j = 0; j < shape->length; j++)
      cells[i * shape->length + j] ^= 1;
}

// IR-LABEL: define {{.*}} @bump(
// IR: load i32, {{.*}} !nosanitize
// IR: call i64 @pollyufc_site_enter
void bump(int n, int m, char *out, const int *stride) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      out[i * *stride + j]++;
}

char cells[10000];

// CHECK: done
int main(void) {
  struct rows *volatile shape = malloc(sizeof *shape);
  shape->count = 0;
  clear(shape, NULL);
  shape->count = shape->length = 100;
  clear(shape, cells);
  free(shape);
  puts("done");
  return 0;
}
