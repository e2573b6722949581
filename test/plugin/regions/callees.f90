! Fortran hands a callee its subscripts and bounds through memory.
! REQUIRES: flang
! RUN: rm -rf %t.d && mkdir %t.d
! RUN: %build/bin/pollyufc-flang -O2 -g -mllvm -inline-threshold=-1000 -c %s -o %t.o -J %t.d \
! RUN:   %report -mllvm -pollyufc-params=n=1000,m=50
! RUN: %regions flops | FileCheck %s

! CHECK-DAG: relax_ flops=100000
! CHECK-NOT: skipped
subroutine relax(n, m, a)
  integer :: n, m, j
  real(8) :: a(m, n)
  do j = 1, n
    call relax_column(n, m, j, a)
  end do
end subroutine

subroutine relax_column(n, m, j, a)
  integer :: n, m, i, j
  real(8) :: a(m, n)
  do i = 1, m
    a(i, j) = 0.9d0 * a(i, j) + 1
  end do
end subroutine
