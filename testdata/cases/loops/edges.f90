! A DO loop reads its bounds once, on entry, and leaves a defined value in its index.
module sums
  implicit none
  integer, parameter :: n = 3000
contains
  subroutine count_positive(values, last, total)
    !$acc routine vector
    integer, intent(in) :: values(40)
    integer, intent(out) :: last, total
    total = 0
    !$acc loop vector reduction(+:total)
    do last = 1, 40
      if (values(last) > 0) total = total + 1
    end do
    last = 40
    if (total == 0) return
    total = total + 100
  end subroutine
end module

program edges
  use sums
  implicit none
  type result
    integer :: last, total
  end type
  type(result) :: results(2)
  integer :: a(n), b(40, 30), c(6, 5, 4), i, j, k, m, step, width
  a = 1
  a(1) = n
  !$acc parallel loop copy(a)
  do i = 1, a(1)
    a(i) = 0
  end do
  if (any(a /= 0)) error stop 'a bound in the array that is written'

  a(2) = n
  !$acc kernels
  do i = 1, a(2)
    a(i) = -i
  end do
  !$acc end kernels
  if (a(n) /= -n .or. i /= n + 1) error stop 'the same in kernels'

  m = 100
  step = 2
  !$acc kernels
  do i = m, 2*m, step
    m = m + 1
    step = max(step, i)
  end do
  !$acc end kernels
  if (m /= 151 .or. step /= 200 .or. i /= 202) error stop 'reductions in every bound'

  m = 10
  !$acc parallel reduction(+:m)
  !$acc loop
  do i = 1, m
    m = m + 1
  end do
  !$acc end parallel
  if (m /= 20) error stop 'a reduction of the construct in a bound'

  !$acc parallel loop gang private(m)
  do j = 1, 30
    m = j
    !$acc loop vector reduction(+:m)
    do i = 1, m
      m = m + 2
    end do
    a(j) = m
  end do
  if (a(30) /= 90) error stop 'a reduction in the bound of a vector loop'

  width = 5 + command_argument_count()
  !$acc kernels
  do k = 1, 4
    do j = width, 1, -2
      do i = k, 6
        c(i, j, k) = 1
      end do
    end do
  end do
  !$acc end kernels
  if (any([i, j, k] /= [7, -1, 5])) error stop 'the indices of a nest'

  !$acc kernels
  do k = 1, 4
    do j = k, 3
      do i = 1, j + k
        c(i, j, k) = 2
      end do
    end do
  end do
  !$acc end kernels
  if (any([i, j, k] /= [7, 4, 5])) error stop 'a nest whose last trip skips the innermost loop'

  b = 1
  !$acc kernels
  do k = 2, width - 5
    do i = 1, 40
      b(i, k) = b(i, k - 1) + 1
    end do
  end do
  m = i
  do k = 2, 30
    do i = 1, 40
      b(i, k) = b(i, k - 1) + 1
    end do
  end do
  !$acc end kernels
  if (m /= 7 .or. i /= 41 .or. k /= 31 .or. b(40, 30) /= 30) error stop 'loops that are interchanged'

  b(:, 2) = 0
  !$acc parallel loop gang
  do j = 1, 2
    call count_positive(b(:, j), results(j)%last, results(j)%total)
  end do
  if (any(results%total /= [140, 0]) .or. any(results%last /= 40)) error stop 'components as dummies'

  !$acc kernels
  do j = 1, 30
    m = j
    !$acc loop reduction(+:m)
    do i = 1, 40
      m = m + i
    end do
    b(1, j) = m
  end do
  !$acc end kernels
  if (m /= 30 + 820 .or. b(1, 2) /= 822) error stop 'the last value of an inner reduction'

  !$acc kernels
  do j = 1, 30
    if (j < 20) then
      m = j
      !$acc loop reduction(max:m)
      do i = 1, 40
        m = max(m, 100 + j - abs(i - 7))
      end do
    end if
  end do
  !$acc end kernels
  if (m /= 119) error stop 'the last value of an inner reduction that only some trips make'

  !$acc parallel loop gang copy(k)
  do j = 1, 1
    k = 5
    !$acc loop vector reduction(+:k)
    do i = 1, 40
      k = k + i
    end do
  end do
  if (k /= 825) error stop 'an inner reduction of a copied scalar'
  print '(a)', 'PASS'
end program
