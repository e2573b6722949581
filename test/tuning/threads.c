// The team that the report assumes has no say in the code.
// RUN: %tune -mllvm -polly-parallel -mllvm -pollyufc-threads=1 && mv %t.o %t.one.o
// RUN: %tune -mllvm -polly-parallel -mllvm -pollyufc-threads=64 && cmp %t.o %t.one.o
// RUN: llvm-nm %t.o | grep GOMP_parallel

void columns(double a[restrict 900][40], double b[900][40][40]) {
  for (int j = 0; j < 40; j++)
    for (int k = 0; k < 40; k++)
      for (int i = 0; i < 900; i++)
        a[i][j] += b[i][k][j];
}
