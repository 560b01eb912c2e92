! acc_attach and acc_detach count attachments as the directives do, also from a file that has no directive.
! Needs separate device memory.
module links
  implicit none
  type :: cursor
    integer :: step
    integer, pointer :: at(:) => null()
  end type
contains
  subroutine point(c, data)
    use openacc, only: link => acc_attach
    type(cursor), intent(inout) :: c
    integer, target :: data(:)
    c%at => data
    call link(c%at)
  end subroutine

  subroutine release(c)
    include 'openacc_lib.h'
    type(cursor), intent(inout) :: c
    if (associated(c%at)) call acc_detach_finalize(c%at)
  end subroutine
end module
