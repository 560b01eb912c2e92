! Subscripts outside an array, or outside the part of it that is on the device.
module shapes
  implicit none
  type :: patch
    real, allocatable :: cells(:)
  end type
contains
  subroutine clear(x, n)
    !$acc routine seq
    real :: x(*)
    integer :: n, k
    do k = 1, n
      x(k) = 0 ! report 6: `x` has subscript 21 | from 1 to 20
    end do
  end subroutine
end module

program bounds
  use shapes
  implicit none
  real :: a(20), u(0:4, -2:3), t(3)
  real, allocatable :: b(:, :)
  type(patch) :: q(2)
  integer :: pick(20), over(7), bug, i, j
  character(8) :: argument
  call get_command_argument(1, argument)
  read (argument, *) bug
  over = [(merge(1, 0, bug == i), i = 1, 7)]
  allocate (b(4, 6), q(1)%cells(3), q(2)%cells(5))
  a = 1; u = 1; b = 1
  pick = [(i, i = 1, 20)]

  !$acc parallel loop copy(a)
  do i = 1, 20 + over(1)
    a(i) = 2 ! report 1: `a` has subscript 21 | bounds 1 to 20
  end do

  ! The element is inside the array, but the first subscript is not inside its dimension.
  j = over(2)
  !$acc parallel loop copy(u)
  do i = 0, 4
    u(i, 1) = u(i - j, 0) ! report 2: `u` has subscript -1 | bounds 0 to 4
  end do

  !$acc parallel loop collapse(2) copy(b(:, 2:4))
  do j = 2, 4 + over(3)
    do i = 1, 4
      b(i, j) = 3 ! report 3: `b` has subscript 5 | from 2 to 4
    end do
  end do

  pick(7) = 7 - 7 * over(4)
  !$acc parallel loop
  do i = 1, 20
    if (i < 20) then
      if (a(pick(i)) > 5) a(i + 1) = 0 ! report 4: `a` has subscript 0
    end if
  end do

  !$acc parallel loop private(t)
  do i = 1, 20
    do j = 1, 3 + over(5)
      t(j) = j ! report 5: `t` has subscript 4 | bounds 1 to 3
    end do
    a(i) = t(2)
  end do

  j = 20 + over(6)
  !$acc serial copy(a)
  call clear(a, j)
  !$acc end serial

  !$acc enter data copyin(q)
  !$acc enter data create(q(1)%cells, q(2)%cells)
  j = 3 + over(7)
  !$acc parallel loop present(q)
  do i = 1, 2
    q(i)%cells(j) = 1 ! report 7: `cells` of `q` has subscript 4 | bounds 1 to 3
  end do
end program
