! REQUIRES: flang
! RUN: flang -O2 -g -fpass-plugin=%plugin -c %s -o %t.o %report -mllvm -pollyufc-params=m=200
! RUN: %regions --sum flops | FileCheck %s
! CHECK: mirror{{_?}} flops=80000{{$}}
! CHECK-NEXT: end
!
! Each source has a report of its own in a folder, though flang does not name its modules.
! DEFINE: %{compile} = flang -O2 -fpass-plugin=%plugin -c -o %t.o -mllvm -pollyufc-report=%t.reports/
! RUN: rm -rf %t.reports && %{compile} %s && %{compile} -g %S/descriptors.f90
! RUN: ls %t.reports | FileCheck %s --check-prefix=FILES
! FILES: descriptors.f90-{{.*}}.json
! FILES: mirror_-{{.*}}.json
subroutine mirror(m, x, y)
  integer :: m, row, column
  real(8) :: x(m, m), y(m, m)
  do column = 1, m
    do row = 1, m
      x(row, column) = x(row, column) - 3 * y(column, row)
    end do
  end do
end subroutine
