// A region may run in an ifunc resolver, before libc, thread-local memory or the PLT is ready. The
// same site works afterwards.
//
// REQUIRES: plugin, ld.lld
// UNSUPPORTED: sanitizer
// RUN: %ufc_clang -O2 -fPIE -fstack-protector-all -c %s -o %t.o
// RUN: for flags in -pie -static -static-pie -fuse-ld=lld '-fuse-ld=lld -no-pie' -Wl,-z,now; do \
// RUN:   clang $flags %t.o -L%build/lib $(case $flags in -static*) ;; *) echo -Wl,-rpath,%build/lib; esac) \
// RUN:     -lPollyUFCRuntime -lm -o %t && rm -f %t.json && %on_broadwell POLLYUFC_TRACE=%t.json %t && \
// RUN:   %events %t.json | grep 'total "fill" count=1 ' || exit 1; done

enum { LENGTH = 65536 };

static unsigned table[LENGTH];

__attribute__((noinline, no_stack_protector)) static void fill(void) {
  for (unsigned i = 0; i < LENGTH; i++)
    table[i] += i * 2654435761U ^ i >> 3;
}

static unsigned look_up(unsigned index) { return table[index]; }

__attribute__((no_stack_protector)) static void *resolve(void) {
  fill();
  return (void *)look_up;
}

unsigned scramble(unsigned index) __attribute__((ifunc("resolve")));

int main(void) {
  unsigned first = scramble(77);
  fill();
  return first != (77 * 2654435761U ^ 9) || scramble(77) != 2 * first;
}
