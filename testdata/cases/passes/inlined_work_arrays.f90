! Routines with automatic arrays and assumed-shape dummies, called from parallel loops and from the host.
module columns
  implicit none
contains
  subroutine reverse_sums(column, shift)
    !$acc routine seq
    real, intent(inout) :: column(0:)
    real, intent(in), optional :: shift
    real :: work(size(column))
    integer :: k

    if (size(column) < 2) return
    work = column
    if (present(shift)) work = work + shift
    do k = 2, size(work)
      work(k) = work(k) + work(k - 1)
    end do
    column = work(size(work):1:-1)
  end subroutine

  real function weighted(column, n)
    !$acc routine seq
    integer, value :: n
    real, intent(in) :: column(:)
    real :: pairs(2, -1:n - 2)

    pairs(1, :) = column(:n)
    pairs(2, :) = 2
    n = 0
    call reverse_sums(pairs(1, :))
    weighted = sum(pairs(1, :)*pairs(2, :)) + size(pairs) + ubound(pairs, 2)
  end function

  subroutine run(on, a, total)
    logical, intent(in) :: on
    real, intent(inout) :: a(:, :, :)
    real(8), intent(out) :: total
    integer :: i, j, n

    n = size(a, 3)
    !$acc parallel loop collapse(2) if(on)
    do j = 1, size(a, 2)
      do i = 1, size(a, 1)
        call reverse_sums(a(i, j, :), real(i))
      end do
    end do

    ! Nothing else uses the gang's lanes.
    total = 0
    !$acc parallel loop gang reduction(+:total) if(on)
    do i = 1, size(a, 1)
      call reverse_sums(a(i, 1, n:1:-2))
      total = total + weighted(a(i, 2, :), n)
    end do

    ! The arrays differ in size from one iteration to the next.
    !$acc parallel loop gang if(on)
    do j = 1, size(a, 2)
      call reverse_sums(a(:3, j, 1))
      !$acc loop vector
      do i = 1, size(a, 1)
        if (mod(i, 3) > 0) call reverse_sums(a(i, j, :min(i - 2, n)))
      end do
    end do

    !$acc kernels if(on)
    do j = 1, size(a, 2)
      call reverse_sums(a(2:5, j, 1))
    end do
    !$acc end kernels
  end subroutine
end module

program inlined_work_arrays
  use columns
  implicit none
  real, allocatable :: host(:, :, :), device(:, :, :)
  real(8) :: totals(2)
  integer :: n, p

  do n = 1, 11, 5
    host = reshape([(mod(p, 3) - 1, p=1, 40*3*n)], [40, 3, n])
    device = host
    call run(.false., host, totals(1))
    call run(.true., device, totals(2))
    if (any(host /= device) .or. totals(1) /= totals(2)) error stop 'FAIL'
  end do
  print *, 'PASS'
end program
