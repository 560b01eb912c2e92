! A tiled loop over all pairs follows its option flags both ways, and skips only the pair of a point with itself.
program pair_options
  implicit none
  integer, parameter :: n = 300, m = 17500
  real :: x(m), box(2)
  integer :: i, option

  x = [(mod(37*i, 101), i=1, m)]
  box = [16, 3]
  do option = 0, 2
    call check(option == 1, option)
  end do
  print *, 'PASS'
contains
  subroutine check(periodic, power)
    logical, intent(in) :: periodic
    integer, intent(in) :: power
    real :: f(m), d, total
    integer :: i, j

    !$acc parallel loop private(d, total) ! optimised: tile
    do i = 1, m
      total = 0
      do j = 1, n
        if (j == i) cycle
        d = x(j) - x(i) + 1
        if (periodic) then
          d = d - box(1)*anint(d/box(1))
          total = total + box(2)
        else
          d = -d
        end if
        total = total + merge(d*d, d, power == 2)
      end do
      f(i) = total
    end do

    do i = 1, m
      total = 0
      do j = 1, n
        if (j == i) cycle
        d = x(j) - x(i) + 1
        d = merge(d - 16*anint(d/16), -d, periodic)
        total = total + merge(d*d, d, power == 2) + merge(3, 0, periodic)
      end do
      if (f(i) /= total) error stop 'FAIL'
    end do
  end subroutine
end program
