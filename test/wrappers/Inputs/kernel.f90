! A program with one region. It prints 128.
module kernels
contains
  subroutine kernel(n, a, b)
    integer :: n, i
    real(8) :: a(n), b(n)
    do i = 1, n
      b(i) = b(i) + 2 * a(i)
    end do
  end subroutine
end module

program main
  use kernels
  real(8), save :: a(100000) = 64, b(100000) = 0
  call kernel(100000 - command_argument_count(), a, b)
  print '(i0)', nint(b(7))
end program
