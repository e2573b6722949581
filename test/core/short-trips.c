// The same elements take longer in rows that are too short for the vector loop.
// REQUIRES: plugin
// DEFINE: %{run} = %ufc_clang -O3 -march=haswell -c %s -o %t.o -mllvm -pollyufc-transform=none \
// DEFINE:   -mllvm -pollyufc-machine=broadwell -g
// RUN: %{run} -mllvm -pollyufc-params=times=32000,length=3 -mllvm -pollyufc-report=%t.3.json
// RUN: %{run} -mllvm -pollyufc-params=times=100,length=960 -mllvm -pollyufc-report=%t.960.json
// RUN: %python %S/Inputs/ratio.py %t.3.json repeat %t.960.json repeat 4 25

void repeat(int times, int length, float *restrict a, const float *restrict b) {
  for (int t = 0; t < times; t++)
    for (int i = 0; i < length; i++)
      a[i] = a[i] * b[i] + 1;
}
