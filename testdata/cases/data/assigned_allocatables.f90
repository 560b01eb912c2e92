! Arrays that an assignment from a transformational intrinsic has allocated, whose descriptors gfortran leaves partly
! unset: in a clause, as a section, with no clause, and in a runtime routine.
program assigned_allocatables
  use openacc
  implicit none
  real(8), allocatable :: saved(:, :)
  type labelled
    character(:), allocatable :: label
  end type
  type(labelled) :: item
  integer :: i

  item%label = 'wxyz'
  !$acc data copyin(item%label)
  if (.not. acc_is_present(item%label)) error stop 'FAIL: a component of deferred length'
  !$acc end data

  call litter()
  call on_stack(5)

  saved = reshape([(1d0*i, i=1, 12)], [4, 3])
  call acc_copyin(saved)
  !$acc kernels present(saved)
  saved = 2*saved
  !$acc end kernels
  call acc_copyout(saved)
  if (sum(saved) /= 156) error stop 'FAIL: a runtime routine'
  print *, 'PASS'
contains
  subroutine litter()
    integer(8), volatile :: junk(1000)
    junk = 24
  end subroutine

  subroutine on_stack(n)
    integer, intent(in) :: n
    real(8), allocatable :: a(:, :), b(:, :), c(:), d(:, :)
    real(8) :: want(n, 3)
    integer :: i

    a = reshape([(1d0*i, i=1, 3*n)], [n, 3])
    b = cshift(a, 1, 2)
    c = pack(a, a > 2)
    d = spread(c(:n), 2, 3)
    want = a + b + d
    !$acc enter data copyin(b)
    !$acc exit data delete(b) if (n > 0 .and. acc_is_present(b))
    if (acc_is_present(b(1, 1)) .and. acc_get_device_type() /= acc_device_host) error stop 'FAIL: an if clause'
    !$acc parallel loop copy(a(2:n, 1:3:2)) copyin(b)
    do i = 2, n
      a(i, 1:3:2) = a(i, 1:3:2) + b(i, 1:3:2) + d(i, 1:3:2) + c(i) - d(i, 2)
    end do
    if (any(a(2:, 1:3:2) /= want(2:, 1:3:2)) .or. a(1, 1) /= 1) error stop 'FAIL'
  end subroutine
end program
