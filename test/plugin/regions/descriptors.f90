! Arrays of assumed shape are one region in both of flang's versions, for unit strides and for others.
! REQUIRES: flang
! DEFINE: %{level} = -O3
! DEFINE: %{check} = flang %{level} -g -fpass-plugin=%plugin -c %s -o %t.o %report -mllvm \
! DEFINE:   -pollyufc-params=x.extent1=1000,x.extent2=2000,x.stride2=16000,x.stride1
! RUN: %{check}=8 && %regions flops dram_bytes | FileCheck %s -DBYTES=32000000
! RUN: %{check}=16 && %regions flops dram_bytes | FileCheck %s -DBYTES=64000000
! REDEFINE: %{level} = -O2
! RUN: %{check}=8 && %regions flops dram_bytes | FileCheck %s -DBYTES=32000128
! CHECK: halve{{_?}} flops=2000000 dram_bytes=[[BYTES]]{{$}}
! CHECK-NEXT: end
subroutine halve(x)
  real(8) :: x(:, :)
  integer :: row, column
  do column = 1, size(x, 2)
    do row = 1, size(x, 1)
      x(row, column) = x(row, column) / 2
    end do
  end do
end subroutine
