! The openacc module takes data of any type, rank and stride, lengths of any integer kind, and empty arrays.
! Needs separate device memory.
program api_module
  use, intrinsic :: iso_c_binding
  use openacc
  implicit none
  type pair
    integer :: key
    real :: weight
  end type
  real(8), target :: a(10, 4), b(40)
  real(8), allocatable :: empty(:)
  real(8), pointer :: raw(:)
  type(pair) :: pairs(3)
  type(c_ptr) :: memory
  character(len=300) :: name
  integer(acc_device_kind) :: kind
  integer :: i, count

  kind = acc_get_device_type()
  call check(kind == acc_device_nvidia .and. acc_get_num_devices(kind) > 0, 'device type')
  call acc_get_property_string(acc_get_device_num(kind), kind, acc_property_name, name)
  call check(len_trim(name) > 0 .and. len_trim(name) < len(name), 'name')
  call check(acc_get_property(0, kind, acc_property_memory) > 0 .and. acc_on_device(acc_device_host), 'memory')

  allocate (empty(2:command_argument_count()))
  call acc_copyin(empty)
  !$acc enter data copyin(empty)
  call acc_pcreate(pairs)
  call check(acc_is_present(pairs(3)), 'derived type')

  a = 1
  count = 5
  call acc_copyin(count)
  call acc_copyin_async(a, 1)
  call acc_create_async(b(1), c_sizeof(b), async_arg=1)
  !$acc parallel loop present(a, count) async(1)
  do i = 1, 10
    a(i, :) = i * count
  end do
  call acc_update_self_async(a(2:10:4, 3), 1)
  call check(acc_wait_any(2, [acc_async_sync, 1]) == 2, 'wait_any')
  call check(all(a(2:10:4, 3) == [10, 30, 50]) .and. sum(a) == 127, 'strided update')
  call check(acc_is_present(b(40), 8) .and. .not. acc_is_present(b(40), 9_8), 'lengths')

  memory = acc_malloc(c_sizeof(b))
  call acc_memcpy_device(memory, acc_deviceptr(a), c_sizeof(b))
  call c_f_pointer(memory, raw, [40])
  !$acc parallel loop present(b)
  do i = 1, 40
    b(i) = raw(i) + 1
  end do
  deallocate (empty)
  allocate (empty(-3:9))
  call acc_create(empty(:8))
  call check(acc_is_present(empty(8:-3:-2)) .and. .not. acc_is_present(empty), 'a section is present')
  call check(acc_is_present(a(2:9, 1:4:3)) .and. .not. acc_is_present(empty(1:9:4)), 'a strided section')
  call acc_copyout(b)
  call check(b(1) == 6 .and. b(40) == 51 .and. .not. acc_is_present(b), 'copyout')
  call acc_map_data(b, memory, c_sizeof(b))
  call check(c_associated(acc_hostptr(memory), c_loc(b)), 'hostptr')
  call acc_memcpy_from_device(b, memory, 8)
  call check(b(1) == 5 .and. b(2) == 11, 'memcpy')
  call acc_unmap_data(b)
  call acc_free(memory)
  call acc_shutdown(kind)
  call check(.not. acc_is_present(a), 'shutdown')
  print '(a)', 'PASS'

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print *, what
    error stop 1
  end subroutine
end program
