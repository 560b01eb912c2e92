! A condition in a loop's bounds hides no dependence, and keeps no independent loop from running in parallel.
program conditional_bounds
  implicit none
  integer, parameter :: n = 700
  integer :: a(n) = 1, b(n) = 1, c(n) = 1, d(n, 4) = 1, i

  call run(n, command_argument_count() == 0)
  if (any(a /= [(i, i = 1, n)]) .or. any(b /= a) .or. any(c /= a) .or. any(d(:, 4) /= a)) error stop 'wrong'
  print '(a)', 'PASS'

contains

  subroutine run(last, is_whole)
    integer, intent(in) :: last
    logical, intent(in) :: is_whole
    integer :: i, j

    !$acc kernels
    do i = 2, merge(last, 1, is_whole)
      a(i) = a(i - 1) + 1
    end do
    do i = merge(2, 3, is_whole .and. last > 0), last
      b(i) = b(i - 1) + 1
    end do
    do i = 1, merge(last, 1, is_whole) ! runs-in-parallel
      c(i) = i
    end do
    !$acc end kernels

    !$acc parallel loop
    do j = 1, 4
      do i = 2, merge(last, 1, is_whole)
        d(i, j) = d(i - 1, j) + 1
      end do
    end do
  end subroutine
end program
