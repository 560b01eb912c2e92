! A blanket `save`, and loop indices that a module declares, do not make threads share a routine's scratch.
! Its own `equivalence` statements still hold.
module old_style
  implicit none
  integer :: k
contains
  integer function triangle(n)
    !$acc routine seq
    integer :: n
    triangle = 0
    do k = 1, n
      triangle = triangle + k
    end do
  end function

  integer function doubled(n)
    !$acc routine seq
    integer :: n, factor, part
    save
    data factor/2/
    part = triangle(n)
    doubled = 0
    do k = 1, factor
      doubled = doubled + part
    end do
  end function

  integer function overlaid(n)
    !$acc routine seq
    integer :: n, square(2, 0:1), flat(4), tail(3), corner
    equivalence(square(1, 0), flat), (tail(2), corner), (flat(4), tail(2))
    flat = [1, 2, 3, 4]*n
    tail(3) = 7
    tail(2:3) = tail(2:3) + flat(3:4)
    corner = corner + square(2, 0)
    overlaid = square(2, 1) + tail(3)
  end function
end module

program shared_scratch
  use old_style
  implicit none
  integer, parameter :: n = 5000
  integer :: r(n), i

  !$acc parallel loop private(k)
  do i = 1, n
    r(i) = doubled(i) + overlaid(i)
    do k = 1, 2
      r(i) = r(i) + k
    end do
  end do
  if (any(r /= [(i*(i + 1) + 13*i + 10, i=1, n)])) error stop 1
  print *, 'PASS'
end program
