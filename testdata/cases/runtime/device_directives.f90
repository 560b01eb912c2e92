! zero, readonly, self, declare on allocatables and locals, init, set and shutdown. Needs separate device memory.
module device_tables
  implicit none
  integer :: offset = 7
  integer, allocatable :: table(:)
  !$acc declare copyin(offset) create(table)
contains
  integer function look_up(i)
    !$acc routine seq
    integer, value :: i
    look_up = table(i) + offset
  end function

  subroutine add_twice(values, n)
    integer :: n, values(n), twice(n), i
    !$acc declare copy(values) device_resident(twice)
    !$acc parallel loop present(twice)
    do i = 1, n
      twice(i) = 2*i
    end do
    !$acc parallel loop default(present)
    do i = 1, n
      values(i) = values(i) + twice(n + 1 - i)
    end do
    if (n > 0) return
    values = 0
  end subroutine
end module

program device_directives
  use openacc
  use device_tables
  implicit none
  integer, parameter :: n = 300
  integer :: a(n), b(n), c(n), i, round
  logical :: on_host(2)

  !$acc init device_type(nvidia) device_num(0)
  !$acc shutdown
  !$acc init
  !$acc set device_num(0) default_async(5)
  !$acc set default_async(6) if(n < 0)
  if (acc_get_default_async() /= 5) error stop 'set'

  a = [(i, i=1, n)]; b = a; c = a
  !$acc kernels copyin(readonly: a) create(zero: b) copyout(zero: c)
  c = c + a + b + 1
  !$acc end kernels
  if (any(b /= a) .or. any(c /= a + 1)) error stop 'zero'

  do round = 1, 2
    !$acc serial self(round == 2) copy(on_host)
    on_host(round) = acc_on_device(acc_device_host)
    !$acc end serial
  end do
  if (on_host(1) .or. .not. on_host(2)) error stop 'self'

  offset = 1000
  !$acc data copyout(b)
  do round = 1, 2
    allocate (table(round*n))
    table = [(round*i, i=1, round*n)]
    !$acc update device(table)
    !$acc parallel loop
    do i = 1, n
      b(i) = look_up(round*i)
    end do
    deallocate (table)
  end do
  !$acc end data
  if (any(b /= 4*a + 7)) error stop 'declare on an allocatable'
  call add_twice(b, n)
  if (any(b /= 2*a + 2*n + 9) .or. acc_is_present(b)) error stop 'declare in a procedure'

  !$acc set device_type(host)
  !$acc serial copyout(on_host)
  on_host(1) = acc_on_device(acc_device_host)
  !$acc end serial
  if (.not. on_host(1)) error stop 'the host as the device'
  !$acc shutdown device_type(nvidia)
  print '(a)', 'PASS'
end program
