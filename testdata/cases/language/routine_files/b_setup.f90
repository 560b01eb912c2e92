! A file with no directive, whose allocate and deallocate reach the device all the same.
module setup
  use state
  implicit none
contains
  subroutine resize(n)
    integer, intent(in) :: n
    if (allocated(table)) deallocate (table)
    allocate (table(0:n))
  end subroutine
end module
