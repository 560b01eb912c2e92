! Small private arrays with run-time subscripts. Each loop runs on the host, then on the device.
program select_elements
  implicit none
  integer, parameter :: n = 96
  type state
    real :: rho, u(-1:1)
  end type
  real :: host(n, 5), device(n, 5)
  integer :: dir

  do dir = 1, 3
    call run(dir, .false., host)
    call run(dir, .true., device)
    if (any(host /= device)) print *, 'dir', dir, 'loops', any(host /= device, 1)
    if (any(host /= device)) error stop 'FAIL'
  end do
  print *, 'PASS'
contains
  subroutine run(dir, on, out)
    integer, intent(in) :: dir
    logical, intent(in) :: on
    real, intent(out) :: out(n, 5)
    real :: v(-3:-1), f(5:7), high(126:129), low(-130:-127), m(2, 0:2)
    integer :: i, next(4)
    integer(1) :: tiny
    integer(8) :: wide
    logical :: seen(3)
    complex :: z(3)
    type(state) :: s, sides(2)

    !$acc parallel loop private(v, f, wide) if(on) ! optimised: select-elements
    do i = 1, n
      v = [i, 2*i, 3 - i]
      f = 0
      wide = 5 + mod(i, 3)
      f(dir + 4) = v(-dir)
      f(wide) = f(wide) + v(dir - 4)
      out(i, 1) = f(5) + 10*f(6) + 100*f(7)
    end do

    ! The subscript's kind cannot hold all of the bounds.
    !$acc parallel loop private(high, low, tiny) if(on) ! optimised: select-elements
    do i = 1, n
      high = [1, 2, 3, 4]
      low = [5, 6, 7, 8]
      tiny = int(126 + mod(i, 2), 1)
      high(tiny) = high(tiny) + i
      tiny = int(-127 - mod(i + dir, 2), 1)
      low(tiny) = 3*low(tiny)
      out(i, 2) = high(126) + 2*high(127) + 3*high(128) + low(-129) + 5*low(-128) + 7*low(-127)
    end do

    !$acc parallel loop private(next, seen, z) if(on) ! optimised: select-elements
    do i = 1, n
      next = [mod(i, 4) + 1, 4, 1, dir]
      next(next(1)) = mod(next(next(dir)), 4) + 1
      seen = .false.
      seen(dir) = next(1) > 2
      z = (1, 2)
      z(dir) = z(mod(i, 3) + 1)*(0, 1)
      z(dir)%im = i
      out(i, 3) = sum(next*[1, 4, 16, 64]) + merge(1000, 0, seen(mod(i, 3) + 1)) + z(1)%re + aimag(z(2)) + z(dir)%re
    end do

    !$acc parallel loop private(s, sides) if(on) ! optimised: select-elements
    do i = 1, n
      s = state(i, [1, 2, 3])
      s%u(dir - 2) = s%u(dir - 2)*s%rho
      sides = s
      sides(mod(i, 2) + 1)%u(0) = -1
      out(i, 4) = s%u(mod(i, 3) - 1) + 2*sides(1)%u(0) + 3*sides(2)%u(dir - 2)
    end do

    !$acc parallel loop private(m) if(on) ! optimised: select-elements
    do i = 1, n
      m(1, :) = [1, 2, i]
      m(2, :) = 4
      m(:, dir - 1) = m(:, dir - 1) + m(2:1:-1, mod(i, 3))
      out(i, 5) = m(1, 0) + 3*m(2, 1) + 5*m(1, 2) + sum(m(:, dir - 1))
    end do
  end subroutine
end program
