! A routine's arguments lie apart in each call, but one call may read what the last one wrote.
! REQUIRES: flang
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: flang -fpass-plugin=%plugin -Rpass=pollyufc -O2 -mllvm -pollyufc-machine=broadwell %s \
! RUN:   %link_runtime -o rows 2>&1 | FileCheck %s
! RUN: ./rows | FileCheck %s --check-prefix=RESULT
! CHECK: schedule: interchanged
! RESULT: {{^}}1 299{{$}}
module rows
contains
  subroutine increment(new, old)
    real(8) :: new(:), old(:)
    integer :: i
    do i = 1, size(new)
      new(i) = old(i) + 1
    end do
  end subroutine

  subroutine sweep(n, p, q)
    integer, value :: n
    real(8), pointer, contiguous :: p(:, :), q(:, :)
    integer :: k
    do k = 1, n - 1
      call increment(q(k, :), p(k, :))
    end do
  end subroutine
end module

program main
  use rows
  real(8), pointer, contiguous :: space(:), p(:, :), q(:, :)
  integer :: n
  n = 300 + command_argument_count()
  allocate(space(3 * n * n), source=0d0)
  p(1:n, 1:n) => space(n + 1:)
  q(1:n, 1:n) => space(2 * n * n + 1:)
  call sweep(n, p, q)
  write (*, '(i0, 1x)', advance='no') nint(maxval(q))
  q(1:n, 1:n) => space(2:)
  call sweep(n, p, q)
  print '(i0)', nint(maxval(space))
end program
