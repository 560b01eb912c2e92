! A flat loop that divides its index runs as a nest, whether or not its rows are whole.
program main
  implicit none
  integer :: a(41, 37), b(37, 41), i
  a = reshape([(i, i = 1, size(a))], shape(a))
  call turn(41, 37, size(a))
  if (any(b /= transpose(a))) error stop 'whole rows'
  call turn(41, 37, 100)
  if (sum(b) /= 5050 .or. b(3, 18) /= 100) error stop 'a short row'
  call subtract(41, 41*9)
  call subtract(41, 100)
  call subtract(-5, 100)
  print '(a)', 'PASS'
contains
  subroutine turn(n, m, total)
    integer :: n, m, total, p, i, j
    b = 0
    !$acc parallel loop private(i, j) ! optimised: unflatten
    do p = 1, total
      i = mod(p - 1, n) + 1
      j = (p - 1)/n + 1
      if (j <= m) b(j, i) = a(i, j)
    end do
  end subroutine

  ! The remainders are written as differences.
  subroutine subtract(n, total)
    integer :: n, total, p, i, j, found(3, total)
    !$acc parallel loop private(i, j) ! optimised: unflatten
    do p = 1, total
      j = (p - 1)/n + 1
      i = p - (j - 1)*n
      found(:, p) = [i, j, p - 50 - (p - 50)/n*n]
    end do
    do p = 1, total
      if (any(found(:, p) /= [mod(p - 1, n) + 1, (p - 1)/n + 1, mod(p - 50, n)])) error stop 'differences'
    end do
  end subroutine
end program
