! BLAS, FFTW's old interface, and matmul where the compiler leaves it to its runtime.
! REQUIRES: plugin, flang, gfortran, openblas, fftw
! RUN: flang -g -S -emit-llvm %s -o %t.ll
! RUN: pollyufc-flang -O2 %t.ll -o %t -lblas -lfftw3 -Rpass=pollyufc 2>&1 \
! RUN:   | FileCheck %s --check-prefix=REMARK
! RUN: %regions --preload %t | FileCheck %s
! RUN: gfortran -finline-matmul-limit=0 %s -o %t.gnu -lblas -lfftw3
! RUN: %regions --preload %t.gnu | FileCheck %s
! Otherwise Flang makes a nest of it.
! RUN: pollyufc-flang -O2 -g %s -o %t.nest -lblas -lfftw3
! RUN: %regions --preload %t.nest | FileCheck %s --check-prefix=NEST
! NEST-NOT: atmul
! NEST: total flops=477200
!
! REMARK: library call _FortranAMatmul{{.*}} decided at run time, from the arrays' shapes [
! REMARK: library call dgemv_, an estimate: bandwidth-bound
! CHECK:      library _{{.*}}atmul{{.*}} count=1 m=50 n=70 k=60 threads=1 flops=420000
! CHECK-NEXT: library dfftw_execute_dft_ count=1 transforms=1 points=1024 rank=1 {{.*}} flops=51200
! CHECK-NEXT: library dgemv_ count=1 m=50 n=60 incx=1 incy=1 threads=1 flops=6000
program calls
  implicit none
  real(8) :: a(50, 60), b(60, 70), c(50, 70), y(60)
  complex(8) :: z(1024)
  integer(8) :: plan
  call random_number(a)
  call random_number(b)
  c = matmul(a, b)
  call dgemv('T', 50, 60, 1d0, a, 50, c, 1, 0d0, y, 1)
  call dfftw_plan_dft_1d(plan, 1024, z, z, -1, 64)
  z = y(1)
  call dfftw_execute_dft(plan, z, z)
  if (abs(z(1) - 1024 * y(1)) > 1d-6) error stop
end program
