! One call's output is the next call's subscripts, so no probe may follow them before the nest runs.
! REQUIRES: flang
! RUN: rm -rf %t && mkdir %t
! RUN: flang -fpass-plugin=%plugin -Rpass=pollyufc -O2 %s %link_runtime -o %t/inlined 2>&1 \
! RUN:   | FileCheck %s
! RUN: flang -fpass-plugin=%plugin -O2 -mllvm -inline-threshold=-1000 %s %link_runtime -o %t/called
! RUN: export POLLYUFC_BACKEND=simulate POLLYUFC_STATE_DIR=%t POLLYUFC_MACHINE=skylake-sp
! RUN: %t/inlined | FileCheck %s --check-prefix=RESULT
! RUN: %t/called | FileCheck %s --check-prefix=RESULT
! RESULT: {{^}}19000000{{$}}
subroutine step(n, old, new, w, s)
  integer :: n, old(n), new(n), i
  real(8) :: w(n), s
  do i = 1, n
    new(i) = mod(old(i) * 7, n) + 1
    if (w(old(i)) > 0.5d0) s = s + sqrt(w(old(old(i))))
  end do
end subroutine

subroutine run(n, m, places, w, s)
  integer :: n, m, places(n, m), k
  real(8) :: w(n), s
  ! CHECK: :[[@LINE+1]]:{{.*}}an estimate, as the work depends on data
  do k = 1, m - 1
    call step(n, places(1, k), places(1, k + 1), w, s)
  end do
end subroutine

program main
  integer, allocatable :: places(:, :)
  real(8), allocatable :: w(:)
  real(8) :: s
  integer :: n, i
  n = 1000000 + command_argument_count()
  allocate(places(n, 20), w(n))
  places = huge(n)
  places(:, 1) = [(i, i = 1, n)]
  w = 1
  s = 0
  call run(n, 20 + command_argument_count(), places, w, s)
  print '(i0)', nint(s)
end program
