! A private variable that routines read, and an allocatable whose device copy follows allocate and deallocate.
module state
  implicit none
  private
  public :: table, set_gain, amplified, add_rows, rough, remote
  type :: settings
    integer :: gain = 0
  end type
  type(settings) :: current
  integer, allocatable :: table(:)
  !$acc declare create(table, current)
  interface
    module subroutine remote(k)
      !$acc routine seq
      integer, intent(inout) :: k
    end subroutine
  end interface
contains
  subroutine set_gain(gain)
    integer, intent(in) :: gain
    current%gain = gain
    !$acc update device(current)
  end subroutine

  elemental integer function amplified(k)
    !$acc routine seq
    integer, intent(in) :: k
    amplified = current%gain*table(k)
  end function

  subroutine add_rows(column, total)
    !$acc routine vector
    integer, intent(in) :: column(:)
    integer, intent(out) :: total
    integer :: i, partial
    partial = 0
    !$acc loop vector reduction(+:partial)
    do i = 1, size(column)
      partial = partial + column(i)
    end do
    total = partial
  end subroutine

  integer function rough(k)
    !$acc routine seq bind(exact)
    integer, intent(in) :: k
    rough = 0*k
  end function

  integer function exact(k)
    !$acc routine seq nohost
    integer, intent(in) :: k
    exact = k
  end function
end module
