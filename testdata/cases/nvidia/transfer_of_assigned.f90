! A transfer to or from a device dummy takes a host array that an assignment from `reshape` has allocated.
! compiler-flags: -cuda
! settings: gnu gpu
program transfer_of_assigned
  implicit none
  integer, device :: copy(3, 2)

  call litter()
  call round_trip(copy, [1, 2, 3, 4, 5, 6])
  print *, 'PASS'
contains
  subroutine litter()
    integer(8), volatile :: junk(2000)
    junk = 24
  end subroutine

  subroutine round_trip(on_device, values)
    integer, device :: on_device(3, 2)
    integer, intent(in) :: values(:)
    integer, allocatable :: sent(:, :), received(:, :)

    sent = reshape(values, [3, 2])
    received = cshift(sent, 1)
    on_device = sent
    received = on_device
    if (any([received] /= values)) error stop 'FAIL'
  end subroutine
end program
