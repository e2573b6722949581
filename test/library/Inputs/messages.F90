program messages
  use iso_c_binding
#ifdef MODULE
  use MODULE
#else
  ! Flang cannot read all of Open MPI's mpif.h.
  include 'mpif-handles.h'
#endif
  interface
    subroutine waits_show(label) bind(c)
      use iso_c_binding
      character(c_char) :: label(*)
    end subroutine
  end interface
  real(8) :: values(6) = 1
  integer :: status
  call MPI_Init(status)
  call waits_show('fortran' // c_null_char)
  call MPI_Bcast(values, 6, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, status)
  call waits_show('last' // c_null_char)
  call MPI_Finalize(status)
end program
