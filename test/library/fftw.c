// An execute has the sizes of its plan, also after another plan has taken the same address.
// REQUIRES: plugin, fftw
// RUN: clang -O2 %s -o %t.plain -lfftw3 -lfftw3f && %regions --preload %t.plain | FileCheck %s
// RUN: pollyufc-clang -O2 %s -o %t -lfftw3 -lfftw3f && %regions %t | FileCheck %s
// RUN: %regions --preload %t | FileCheck %s
// CHECK:      library fftw_execute count=1 transforms=1 points=2048 rank=2 {{.*}} flops=112640
// CHECK-NEXT: library fftw_execute_dft count=1 transforms=3 points=256 rank=1 {{.*}} flops=30720
// CHECK-NEXT: library fftwf_execute count=1 transforms=4 points=512 rank=1 {{.*}} flops=46080
// CHECK-NEXT: total flops=189440
#include <fftw3.h>

static fftw_complex in[4096], out[4096];

int main(void) {
  fftw_plan plan = fftw_plan_dft_2d(32, 64, in, in, FFTW_FORWARD, FFTW_ESTIMATE);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  plan = fftw_plan_guru_dft(1, &(fftw_iodim){256, 1, 1}, 1, &(fftw_iodim){3, 256, 256}, in, out,
                            FFTW_FORWARD, FFTW_ESTIMATE);
  fftw_execute_dft(plan, out, in);
  fftwf_execute(fftwf_plan_many_dft_r2c(1, (int[]){512}, 4, (float *)in, NULL, 1, 512,
                                        (fftwf_complex *)out, NULL, 1, 257, FFTW_ESTIMATE));
}
