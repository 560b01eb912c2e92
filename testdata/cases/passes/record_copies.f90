! A copy of a derived type is read in place of the original only while both stay the same.
module records
  implicit none
  integer, parameter :: n = 200, ways = 6
  type grid
    integer :: scale, table(3)
    integer, pointer :: data(:)
  end type
  type owner
    integer, allocatable :: data(:)
  end type
contains
  integer function lookup(g, i)
    !$acc routine seq
    type(grid), value :: g
    integer, value :: i
    lookup = g%data(i) + 10*g%scale + 100*g%table(mod(i, 3) + 1) + 1000*size(g%data)
  end function

  integer function after_change(g, original)
    !$acc routine seq
    type(grid), value :: g
    type(grid) :: original
    original%table = 0
    after_change = lookup(g, 1)
  end function

  subroutine clear(table)
    !$acc routine seq
    integer :: table(:)
    table(2) = 0
  end subroutine

  subroutine run(on, out)
    logical :: on
    integer :: out(n, ways), i
    integer, target :: data(n), other(n + 1)
    type(grid) :: g, h, a, b
    type(owner) :: o

    data = [(mod(i, 9), i = 1, n)]; other = [(i, i = 0, n)]; o%data = data
    g = grid(2, [3, 4, 5], data); h = grid(6, 7, other)
    !$acc data copyin(g, g%data, h, h%data, o, o%data) copyout(out) if(on)
    !$acc parallel loop if(on) ! runs-in-parallel
    do i = 1, n
      out(i, 1) = lookup(g, i)
    end do
    !$acc parallel loop private(a) if(on)
    do i = 1, n
      a = g
      out(i, 2) = after_change(a, a)
    end do
    !$acc parallel loop private(a, b) if(on)
    do i = 1, n
      a = g; b = a
      call clear(a%table)
      out(i, 3) = lookup(b, i) + 2*lookup(a, i)
    end do
    !$acc parallel loop private(a, b) if(on)
    do i = 1, n
      a = g; b = a
      a = h
      out(i, 4) = b%data(i) + 10*a%data(i) + size(b%data)
    end do
    !$acc parallel loop private(a, b) if(on)
    do i = 1, n
      a = g; b = a
      associate (table => a%table)
        table = table(3:1:-1)
      end associate
      out(i, 5) = b%table(1) + 10*a%table(1)
    end do
    !$acc parallel loop if(on)
    do i = 1, n
      block
        type(owner) :: copy
        copy = o
        copy%data(i) = -1
        out(i, 6) = o%data(i) + copy%data(i)
      end block
    end do
    !$acc end data
  end subroutine
end module

program main
  use records
  implicit none
  integer :: out(n, ways, 2)
  call run(.false., out(:, :, 1))
  call run(.true., out(:, :, 2))
  if (any(out(:, :, 1) /= out(:, :, 2))) then
    print *, 'these agree:', all(out(:, :, 1) == out(:, :, 2), dim=1)
    error stop
  end if
  print '(a)', 'PASS'
end program
