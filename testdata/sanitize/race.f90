! Iterations of a parallel loop that touch one element.
module kernels
  implicit none
contains
  subroutine bump(x)
    !$acc routine seq
    real :: x
    x = x + 1 ! report 5: race on `x`
  end subroutine
end module

program race
  use kernels
  implicit none
  integer, parameter :: n = 200
  real :: a(n), b(n, 8), scratch(4), row(n), total
  integer :: bins(4), bug, i, j
  logical :: found
  character(8) :: argument
  call get_command_argument(1, argument)
  read (argument, *) bug
  a = [(i, i = 1, n)]; b = 1; bins = 0

  select case (bug)
  case (1)
    !$acc parallel loop
    do i = 2, n
      a(i) = a(i - 1) + 2 ! report 1: race on `a` | i = 2 writes | i = 3 reads | `seq`
    end do
  case (2)
    !$acc parallel loop
    do i = 1, n
      scratch(1) = a(i) ! report 2: race on `scratch` | `private`
      a(i) = 2 * scratch(1)
    end do
  case (3)
    !$acc parallel loop collapse(2)
    do j = 1, 8
      do i = 1, n
        a(i) = a(i) + b(i, j) ! report 3: j = 1, i = 1 writes | j = 2, i = 1 reads
      end do
    end do
  case (4)
    !$acc parallel loop gang private(row)
    do j = 1, 8
      !$acc loop vector
      do i = 1, n
        row(i / 2 + 1) = i ! report 4: race on `row` | j = 1, i = 2 writes | j = 1, i = 3 writes
      end do
      b(1, j) = row(1)
    end do
  case (5)
    !$acc parallel loop
    do i = 1, n
      call bump(a(1 + i / 2))
    end do
  case (6)
    !$acc kernels
    do concurrent (i = 1:n)
      bins(mod(i, 4) + 1) = bins(mod(i, 4) + 1) + 1 ! report 6: race on `bins` | `atomic`
    end do
    !$acc end kernels
  end select

  total = 0
  found = .false.
  !$acc parallel loop reduction(+:total) private(scratch) copy(found)
  do i = 1, n
    scratch = a(i)
    total = total + scratch(2)
    !$acc atomic
    bins(mod(i, 4) + 1) = bins(mod(i, 4) + 1) + 1
    if (a(i) > 5) found = .true.
  end do

  !$acc parallel loop gang num_gangs(2) private(row)
  do j = 1, 8
    !$acc loop vector
    do i = 1, n
      row(i) = b(i, j) + j
    end do
    b(1, j) = row(2)
    !$acc loop vector
    do i = 1, n
      b(i, j) = row(n + 1 - i)
    end do
  end do

  !$acc kernels
  do i = 2, n
    a(i) = a(i - 1)
  end do
  a(2:n) = a(1:n - 1)
  !$acc end kernels
end program
