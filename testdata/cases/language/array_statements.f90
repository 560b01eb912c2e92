! Sections, constructors, vector subscripts, where and forall in kernels give what the host gives for the same code.
program array_statements
  implicit none
  integer, parameter :: n = 37, m = 5
  integer :: on_host(n, m, 12), on_device(n, m, 12)

  call work(on_host, n, .false.)
  call work(on_device, n, .true.)
  if (any(on_host /= on_device)) then
    print *, 'first difference at', findloc(on_host /= on_device, .true.)
    error stop 1
  end if
  print '(a)', 'PASS'
contains
  subroutine work(r, k, offload)
    integer, intent(in) :: k
    integer, intent(out), target :: r(k, m, 12)
    logical, intent(in) :: offload
    integer :: i, j, order(k), v(-3:k - 4), square(m, m)
    integer, pointer :: p(:), q(:)

    r = reshape([(mod(i*i, 101), i=1, size(r))], shape(r))
    order = [(mod(7*i, k) + 1, i=1, k)]
    v = order
    square = r(:m, :, 1)
    p => r(2:, 1, 12)
    q => r(:k - 1, 1, 12)
    !$acc kernels if(offload) copy(r, v, square) copyin(order)
    r(:, 1, 1) = r(:, 2, 1) - v
    r(:, 3, 1) = r(k:1:-1, 3, 1)
    r(:, 4, 1) = r(:, 4, 1)/(r(2, 4, 1) + 1)
    r(order, 5, 1) = r(:, 5, 1) + v(order - 4)
    r(2:, :, 2) = r(:k - 1, :, 2)
    r(5:4, :, 2) = 0
    square = transpose(square) + square
    r(:m, :, 3) = square
    r(:, 1, 4) = [(3*i, i=1, k)]
    r(:, 2, 4) = [v(0:), 1, 2, k]
    r(:2*(k/2), 3, 4) = [(i, -i, i=1, k/2)]
    r(:6, 4, 4) = [((10*i + j, i=1, 2), j=1, 3)]
    r(:3, 5, 4) = [integer :: 1.5, 2, r(1, 5, 4)]

    where (r(:, :, 5) > 60)
      r(:, :, 5) = r(:, :, 5) - 60
      where (mod(r(:, :, 5), 2) == 0) r(:, :, 6) = 0
    elsewhere (r(:, :, 5) > 20)
      r(:, :, 6) = 1000/r(:, :, 5)
    elsewhere
      r(:, :, 5) = -1
    end where
    where (v > 10)
      v = v(k - 4:-3:-1)
      r(:, 1, 7) = v + sum(v)
    elsewhere (v(k - 4:-3:-1) > 20)
      v = 0
    elsewhere
      r(:, 1, 7) = cshift(v, 1)
    end where
    r(:, 2, 7) = v

    forall (i=2:k - 1) r(i, 1, 8) = r(i - 1, 1, 8) + r(i + 1, 1, 8)
    forall (i=1:m, j=1:m, i /= j) square(i, j) = square(j, i) + i
    r(:m, :, 9) = square
    forall (i=k:1:-2, r(i, 1, 10) > 30)
      r(i, 1, 10) = 0
      r(i, 2, 10) = r(k + 1 - i, 1, 10) + 1
    end forall
    forall (j=1:m)
      r(:, j, 11) = r(:, m + 1 - j, 11)
      forall (i=1:j) r(i, j, 11) = i
    end forall
    p = q + 1
    !$acc end kernels
  end subroutine
end program
