! Array statements on pointers skip their temporary only when the pointers are apart.
! gfortran 12 misses an overlap here, so the host is no reference.
! targets: cpu cuda
program elide_temporaries
  implicit none
  integer, parameter :: n = 40
  type field
    integer, pointer :: f(:, :)
  end type
  integer, target :: store(n, 2*n), want(n, 2*n)
  type(field) :: a, b
  integer :: x(n, n), shift, i, j

  do shift = 0, n, n/4
    store = reshape([(mod(7*i, 23), i=1, 2*n*n)], shape(store))
    want = store
    a%f => store(:, :n)
    b%f => store(:, n + shift:shift + 1:-1)
    !$acc data copy(store)
    call update(a, b)
    !$acc end data

    want(:, :n) = 2*want(:, n + shift:shift + 1:-1) + want(:, :n)
    x = want(:, :n)
    where (x > 20) want(:, n + shift:shift + 1:-1) = x - 1
    x = want(:, n + shift:shift + 1:-1)
    want(:, :n) = transpose(x)
    if (any(store /= want)) error stop 'FAIL'
  end do

  store = 0
  a%f => store(:, 2:)
  !$acc data copy(store)
  !$acc host_data use_device(store)
  call shift_right(a%f, store)
  !$acc end host_data
  !$acc end data
  if (any(a%f /= 1)) error stop 'FAIL: a device address'
  print *, 'PASS'
contains
  subroutine shift_right(to, from)
    integer, pointer :: to(:, :)
    integer, target :: from(n, 2*n - 1)
    !$acc kernels present(to) deviceptr(from)
    to = from + 1
    !$acc end kernels
  end subroutine

  subroutine update(a, b)
    type(field) :: a, b
    !$acc kernels
    a%f = 2*b%f + a%f ! optimised: elide-temporaries
    where (a%f > 20) b%f = a%f - 1 ! optimised: elide-temporaries
    forall (i=1:n, j=1:n) a%f(j, i) = b%f(i, j) ! optimised: elide-temporaries
    !$acc end kernels
  end subroutine
end program
