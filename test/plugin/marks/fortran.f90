! The steps of a Fortran program are marked, and its input and output are not.
! REQUIRES: flang
! RUN: %build_standin
! RUN: flang -fpass-plugin=%plugin -O2 -g %s %standin -o %t && %t | FileCheck %s --implicit-check-not=mark
program steps
  use iso_c_binding
  interface
    integer(c_long) function step(x) bind(c)
      import
      integer(c_long), value :: x
    end function
    integer(c_long) function other_step(x) bind(c)
      import
      integer(c_long), value :: x
    end function
  end interface
  integer(c_long) :: total
  character(20) :: text
  total = 0
  ! CHECK: mark {{.*}} it calls
  do while (total < 100)
    ! CHECK-NEXT: mark {{.*}}:[[#@LINE+1]] threads=1: it calls step,
    total = step(1_c_long)
    ! CHECK: mark {{.*}}:[[#@LINE+1]] threads=1: it calls other_step,
    total = other_step(total)
    write (text, *) total
  end do
end program
