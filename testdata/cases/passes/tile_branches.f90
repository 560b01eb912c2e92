! Tiled loops over all pairs with `select case`, `cycle` and early stores. Each runs on the host, then on the device.
program tile_branches
  implicit none
  integer, parameter :: n = 150, m = 17501
  real :: x(m), host(3, m, 3), device(3, m, 3)
  integer :: i, option

  x = [(mod(37*i, 101), i=1, m)]
  do option = -1, 4
    call run(option, mod(option, 2) == 0, .false., host(:, :, 1), host(:, :, 2), host(:, :, 3))
    call run(option, mod(option, 2) == 0, .true., device(:, :, 1), device(:, :, 2), device(:, :, 3))
    if (any(host /= device)) print *, 'option', option, 'loops', any(any(host /= device, 1), 1)
    if (any(host /= device)) error stop 'FAIL'
  end do
  print *, 'PASS'
contains
  subroutine run(law, shifts, on, a, b, c)
    integer, intent(in) :: law
    logical, intent(in) :: shifts, on
    real, intent(out) :: a(3, m), b(3, m), c(3, m)
    real :: d, total
    integer :: i, j

    a = 1
    b = 2
    c = 3
    !$acc parallel loop private(d, total) if(on) ! optimised: tile
    do i = 1, m
      total = 0
      do j = 1, n
        d = x(j) - x(i)
        select case (law)
        case (0, 2)
          d = 2*d
        case default
          d = 1
        case (3:4)
          if (shifts) d = -d
        case (1)
        end select
        if (shifts) d = d + 5
        if (law > 2) total = total + 1
        total = total + d
      end do
      a(1, i) = total
    end do

    !$acc parallel loop private(d) if(on) ! optimised: tile
    do i = 1, m
      b(:, i) = 0
      do j = 1, n
        if (j == i) cycle
        d = x(j) - x(i)
        if (abs(d) > 20 + law .or. d == 0) cycle
        b(1, i) = b(1, i) + d
        b(2, i) = b(2, i) + d/abs(d)
      end do
    end do

    !$acc parallel loop private(d, total) if(on) ! optimised: tile
    do i = 1, m
      c(2:3, i) = c(2:3, i) + law
      total = c(2, i)
      do j = 1, n
        d = x(j) - x(i)
        if (d < 0) cycle
        total = total + aint(sqrt(d))
      end do
      c(1, i) = total + c(3, i)
    end do
  end subroutine
end program
