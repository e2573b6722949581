! flang fuses products and sums unasked, and new loops fuse just the same ones.
! REQUIRES: flang, fma
! RUN: flang -O3 -march=native %s -o %t.stock && %t.stock > %t.expected
! RUN: flang -fpass-plugin=%plugin -Rpass=pollyufc -O3 -march=native %s %link_runtime -o %t 2>&1 \
! RUN:   | FileCheck %s
! RUN: %t | diff %t.expected -
! RUN: flang -O3 -march=x86-64-v3 %s -o %t.stock && %t.stock > %t.expected
! RUN: flang -fpass-plugin=%plugin -O3 -march=x86-64-v3 %s %link_runtime -o %t
! RUN: %t | diff %t.expected -
! CHECK: schedule: {{jammed|tiled|packed}}
subroutine mm(n, a, b, c)
  integer :: n, i, j, k
  real(4) :: a(n,n), b(n,n), c(n,n)
  do j = 1, n
    do i = j, 1, -1
      do k = 1, n
        a(i,j) = a(i,j) + b(k,i) * c(j,k)
      end do
    end do
  end do
end subroutine
program main
  real(4), allocatable :: a(:,:), b(:,:), c(:,:)
  integer :: n, i
  n = 100 + command_argument_count()
  allocate(a(n,n)); a = 0
  b = reshape([(1.0 / i, i = 1, n*n)], [n,n]); c = b
  call mm(n, a, b, c)
  print *, sum(int(transfer(a, [0]), 8))
end program
