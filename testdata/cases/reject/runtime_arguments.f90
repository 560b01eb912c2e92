! gfortran would give the runtime's routines a wrong description of these arrays.
! settings: gnu
program runtime_arguments
  use openacc
  implicit none
  type pair
    integer :: left, right
  end type
  character(:), allocatable :: words(:)
  type(pair), allocatable :: cells(:)
  type(pair) :: fixed(4)

  allocate (character(2) :: words(4))
  allocate (cells(4))
  call acc_copyin(words)
  call acc_update_self(words(:2))
  call acc_update_self(words(2:3)) ! expect-error: unsupported
  call acc_copyin(cells%right) ! expect-error: unsupported
  call acc_copyin(fixed%right)
  print *, acc_is_present(fixed%right) ! expect-error: unsupported
end program
