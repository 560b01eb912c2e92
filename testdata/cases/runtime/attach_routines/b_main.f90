program attach_routines
  use, intrinsic :: iso_c_binding
  use openacc
  use links
  implicit none
  integer, parameter :: n = 50
  integer, target :: left(n), right(n)
  type(cursor), target :: c(2)
  integer :: i, queues

  left = 0
  right = 0
  queues = 0
  c%step = [3, 5]
  !$acc enter data copyin(left, right, c)

  call point(c(2), left)
  call acc_attach(c(2)%at)
  call acc_detach(ptr_addr=c(2)%at)
  if (.not. is_attached()) error stop 'one detach undid two attaches'
  call add
  call acc_detach(c(2)%at)
  if (is_attached()) error stop 'acc_detach'

  c(2)%at => right
  do i = 1, 3
    call acc_attach_async(async_arg=next_queue(), ptr_addr=c(2)%at)
    call acc_wait_all
  end do
  if (queues /= 3) error stop 'an argument was evaluated twice'
  call add
  call add
  call acc_detach_async(c(2)%at, 1_8); call acc_wait(1)
  if (.not. is_attached()) error stop 'acc_detach_async'
  goto 10
  error stop 'goto'
10 call acc_detach_finalize_async(c(2)%at, 2)
  call acc_wait(2)
  if (is_attached()) error stop 'acc_detach_finalize_async'

  call point(c(2), right)
  call point(c(2), right)
  call release(c(2))
  if (is_attached()) error stop 'acc_detach_finalize'

  !$acc exit data copyout(left, right) delete(c)
  if (any(left /= [(5*i, i=1, n)]) .or. any(right /= 2*left)) error stop 'wrong sums'
  print '(a)', 'PASS'
contains
  subroutine add
    integer :: k
    !$acc parallel loop present(c)
    do k = 1, n
      c(2)%at(k) = c(2)%at(k) + c(2)%step*k
    end do
  end subroutine

  integer function next_queue()
    queues = queues + 1
    next_queue = queues
  end function

  ! The pointer's address follows `step` and its padding.
  logical function is_attached()
    integer(c_intptr_t) :: words(2)
    call acc_memcpy_from_device(words, acc_deviceptr(c(2)), 16)
    is_attached = words(2) == transfer(acc_deviceptr(c(2)%at), words(2))
  end function
end program
