! Forms of procedure that device code cannot call are refused by name.
module forms
  implicit none
  type :: boxed
    integer :: value
  end type
  interface assignment(=)
    procedure set
  end interface
contains
  elemental subroutine set(box, value)
    type(boxed), intent(out) :: box
    integer, intent(in) :: value
    box%value = value
  end subroutine

  subroutine returns(k, *)
    integer :: k
    if (k > 0) return 1
  end subroutine

  subroutine names(list)
    character(*) :: list(2) ! expect-error: unsupported
    list(1) = 'a'
  end subroutine

  subroutine applies(k, action)
    integer :: k
    procedure(integer), optional :: action ! expect-error: unsupported
    if (present(action)) k = action(k)
  end subroutine
end module

program fortran_procedure_forms
  use forms
  implicit none
  type(boxed) :: boxes(2)
  character(3) :: list(2)
  integer :: k, values(2)

  !$acc serial
  call returns(k, *10) ! expect-error: unsupported
10 continue
  where (values > 0) boxes = values ! expect-error: unsupported
  call names(list)
  call applies(k)
  !$acc end serial
end program
