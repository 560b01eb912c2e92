! A scalar that only some iterations set keeps the last value that it was given, also where a routine sets it.
module setters
  implicit none
contains
  subroutine note_if_negative(value, position, found)
    !$acc routine seq
    integer, value :: value, position
    integer :: found
    if (value < 0) found = position
  end subroutine

  subroutine set_each_trip(trips, last)
    !$acc routine seq
    integer, value :: trips
    integer :: last, k
    do k = 1, trips
      last = k
    end do
  end subroutine
end module

program last_values
  use setters
  implicit none
  integer, parameter :: n = 500
  integer :: a(n), i, j, found, none
  a = 1
  a(77) = -1
  none = command_argument_count()

  found = 0
  !$acc parallel loop copy(found)
  do i = 1, n
    call note_if_negative(a(i), i, found)
  end do
  if (found /= 77) error stop 'one iteration sets it'

  !$acc kernels
  !$acc loop independent
  do i = 1, n
    call set_each_trip(none, found)
  end do
  !$acc end kernels
  if (found /= 77) error stop 'no iteration sets it'

  a(300) = -1
  !$acc kernels
  do i = 1, n
    call note_if_negative(a(i), i, found)
  end do
  !$acc end kernels
  if (found /= 300) error stop 'the later of two iterations'

  !$acc kernels
  do i = 1, n
    if (a(i) < 0) found = -i
    do j = 1, none
      found = j
    end do
  end do
  !$acc end kernels
  if (found /= -300) error stop 'beside an inner loop with no trips'

  a(300) = 1
  !$acc kernels
  !$acc loop independent
  do i = 1, n
    if (a(i) < 0) then
      found = 2*i
      a(i) = found
    end if
  end do
  !$acc end kernels
  if (found /= 154) error stop 'a temporary that one iteration uses'

  !$acc kernels
  !$acc loop independent
  do i = 1, n
    found = 5
    !$acc loop reduction(+:found)
    do j = 1, i
      found = found + 1
    end do
    a(i) = found
  end do
  !$acc end kernels
  if (found /= n + 5) error stop 'a reduction over a triangle'
  print '(a)', 'PASS'
end program
