! The runtime's routines take arrays that an assignment from `reshape` or the like has allocated, whose descriptors
! gfortran leaves partly unset. The file has no directive. Needs separate device memory.
program assigned_in_routine_calls
  use iso_c_binding, only: c_ptr
  use openacc, only: upload => acc_copyin, acc_copyin_async, acc_copyout, acc_delete, acc_free, acc_is_present, &
                     acc_malloc, acc_memcpy_from_device, acc_memcpy_to_device, acc_update_self, acc_wait
  implicit none
  integer, parameter :: counts(12) = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
  integer :: form

  do form = 1, 6
    call litter()
    call on_stack(form, counts)
  end do
  print *, 'PASS'
contains
  subroutine litter()
    integer(8), volatile :: junk(2000)
    junk = 24
  end subroutine

  subroutine on_stack(form, values)
    integer, intent(in) :: form, values(:)
    integer, allocatable :: a(:, :), moved(:, :)
    type(c_ptr) :: memory

    a = reshape(values, [4, 3])
    select case (form)
    case (1)
      call upload(a)
      if (.not. acc_is_present(a) .or. acc_is_present(a, 52)) error stop 'FAIL: the extent of a whole array'
      a = 0
      if (form > 0) call acc_copyout(data_arg= &
                                     a)
    case (2)
      call acc_copyin_async(a(:, 2:3), 1)
      call acc_wait(1)
      if (acc_is_present(a(4, 1))) then
        error stop 'FAIL: the start of a section'
      else if (.not. acc_is_present(a(2, 2:))) then
        error stop 'FAIL: a strided section'
      end if
      if (acc_is_present(a) .or. .not. acc_is_present(a(:, 3))) error stop 'FAIL: a partly present array'
      a(:, 2:3) = 0
      call acc_copyout(a(:, 2:3))
    case (3)
      call through_dummy(a)
    case (4)
      associate (whole => a)
        call upload(whole)
        whole = 0
        call acc_copyout(whole(:, :))
      end associate
    case (5)
      call move_alloc(a, moved)
      call through_dummy(moved)
      call move_alloc(moved, a)
    case (6)
      memory = acc_malloc(48)
      call acc_memcpy_to_device(memory, a, 48)
      a = 0
      call acc_memcpy_from_device(a, memory, 48)
      call acc_free(memory)
    end select
    if (any(reshape(a, [12]) /= values)) then
      print *, 'FAIL: form', form
      error stop
    end if
  end subroutine

  subroutine through_dummy(a)
    integer, allocatable :: a(:, :)
    call upload(a)
    a = 0
    call acc_update_self(a)
    call acc_delete(a)
  end subroutine
end program
