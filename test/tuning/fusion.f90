! Fortran's sweeps are fused between any bounds, in descriptors, and in array syntax.
! REQUIRES: flang
! RUN: mkdir -p %t.modules && cd %t.modules
! RUN: flang -O1 %s -o %t && %t > %t.expected
! RUN: flang -fpass-plugin=%plugin -O3 -Rpass=pollyufc -mllvm -pollyufc-machine=broadwell %s \
! RUN:   %link_runtime -o %t 2>&1 | FileCheck %s
! RUN: %t | diff %t.expected -
! CHECK-COUNT-3: schedule: fused

module sweeps
contains
  subroutine bounded(x0, x1, y0, y1, a, b)
    integer :: x0, x1, y0, y1
    real(8), dimension(x0 - 1:x1 + 1, y0 - 1:y1 + 1) :: a, b
    do k = y0, y1
      do j = x0, x1
        b(j, k) = (a(j - 1, k) + a(j, k - 1)) + a(j, k + 1)
      end do
    end do
    do k = y0, y1
      do j = x0, x1
        a(j, k) = a(j, k) - b(j, k)
      end do
    end do
  end subroutine

  subroutine shaped(a, b)
    real(8) :: a(:, :), b(:, :)
    do k = 2, size(a, 2) - 1
      do j = 1, size(a, 1)
        b(j, k) = a(j, k - 1) + a(j, k + 1)
      end do
    end do
    do k = 2, size(a, 2) - 1
      do j = 1, size(a, 1)
        a(j, k) = a(j, k) - b(j, k)
      end do
    end do
  end subroutine

  subroutine whole(m, n, a, b)
    real(8) :: a(m, n), b(m, n)
    b = b + a
    a = a - b
  end subroutine
end module

program main
  use sweeps
  real(8), allocatable :: a(:, :), b(:, :)
  do n = 3, 203, 100
    a = reshape([(mod(i * 37, 101), i = 1, n * 90)], [90, n])
    b = a + 1
    !dir$ noinline
    call bounded(-3, 84, 7, n + 4, a, b)
    !dir$ noinline
    call shaped(a, b)
    !dir$ noinline
    call shaped(a(::2, :), b(::2, :))
    !dir$ noinline
    call whole(90, n, a, b)
    print *, sum(a * reshape([(i, i = 1, n * 90)], [90, n])), sum(b**2)
  end do
end program
