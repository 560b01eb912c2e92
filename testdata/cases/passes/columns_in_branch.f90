! Vector loops that are all under one condition become one, whatever stands before, after and in the other branch.
module physics
  implicit none
  integer, parameter :: width = 40, levels = 6, blocks = 7
contains
  subroutine column(n, t, rain, scale)
    !$acc routine vector
    integer, intent(in) :: n
    real, intent(inout) :: t(width, levels), rain(width), scale
    real :: flux(width, levels)
    integer :: i, k
    !$acc loop vector ! optimised: columns
    do i = 1, n
      flux(i, 1) = t(i, 1)*scale
    end do
    do k = 2, levels
      !$acc loop vector
      do i = 1, n
        flux(i, k) = flux(i, k - 1) + t(i, k)
        t(i, k) = flux(i, k) - k
      end do
    end do
    !$acc loop vector
    do i = 1, n
      rain(i) = rain(i) + flux(i, levels)
    end do
  end subroutine

  subroutine run(on, n, t, rain, marks)
    logical, intent(in) :: on
    integer, intent(in) :: n
    real, intent(inout) :: t(width, levels, blocks), rain(width, blocks), marks(blocks)
    real :: scale, work(width), total
    integer :: b, i, k, steps

    !$acc parallel loop gang private(scale) if(on)
    do b = 1, blocks
      scale = b
      rain(1, b) = rain(2, b) + 1
      if (mod(b, 3) > 0) then
        if (n > 1) call column(n, t(:, :, b), rain(:, b), scale)
      else
        scale = -1
      end if
      marks(b) = marks(b) + scale + rain(max(n, 1), b)
    end do

    ! What the branch sets is read after it.
    !$acc parallel loop gang private(work, steps, total) if(on)
    do b = 1, blocks
      steps = 0; work(3) = -1; total = 0
      if (b == 2) then
        marks(b) = 0
      else
        !$acc loop vector
        do i = 1, n
          work(i) = t(i, 1, b)
        end do
        steps = steps + 1
        !$acc loop vector reduction(+:total)
        do i = 1, n
          total = total + work(i)*steps
        end do
      end if
      marks(b) = marks(b) + steps + work(3) + total
    end do

    !$acc parallel loop gang private(work, total) if(on)
    do b = 1, blocks
      total = 1
      if (b /= 4) then
        !$acc loop vector
        do i = 1, n
          work(i) = t(i, 2, b)
        end do
        !$acc loop vector reduction(+:total)
        do i = 1, n
          total = total + work(i)
        end do
      end if
      marks(b) = marks(b) + total
    end do

    ! A column reads its neighbour.
    !$acc parallel loop gang if(on)
    do b = 1, blocks
      k = b - 1
      if (k > 0) then
        !$acc loop vector
        do i = 1, n
          t(i, 1, b) = i*k
        end do
        !$acc loop vector
        do i = 1, n
          t(i, 2, b) = t(n + 1 - i, 1, b)
        end do
      end if
    end do
  end subroutine
end module

program main
  use physics
  implicit none
  real :: t(width, levels, blocks, 2), rain(width, blocks, 2), marks(blocks, 2)
  integer :: n, p, side
  do n = 0, width, 5
    do side = 1, 2
      t(:, :, :, side) = reshape([(mod(p, 7), p = 1, size(t)/2)], [width, levels, blocks])
      rain(:, :, side) = 1; marks(:, side) = 2
      call run(side == 2, n, t(:, :, :, side), rain(:, :, side), marks(:, side))
    end do
    if (any(t(:, :, :, 1) /= t(:, :, :, 2)) .or. any(rain(:, :, 1) /= rain(:, :, 2))) error stop 'columns'
    if (any(marks(:, 1) /= marks(:, 2))) error stop 'the code around them'
  end do
  print '(a)', 'PASS'
end program
