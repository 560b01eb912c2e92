! A transfer to or from a device dummy takes a host pointer, a section of one, or an associate name.
! compiler-flags: -cuda
program transfer_of_views
  implicit none
  type :: cell
    real :: mass, heat
  end type
  real, device :: copy(3)

  call round_trip(copy)
  print *, 'PASS'
contains
  subroutine round_trip(on_device)
    real, device :: on_device(3)
    type(cell), target :: cells(5)
    real, pointer :: heat(:), whole(:)
    real :: fixed(0:2)

    cells%mass = -1
    cells%heat = [1, 2, 3, 4, 5]
    heat => cells%heat
    on_device = heat(2:4)
    associate (x => fixed)
      x = on_device
      if (x(0) /= 2 .or. x(2) /= 4) error stop 'FAIL: associate name'
      on_device = x
    end associate

    allocate (whole(3))
    whole = on_device
    if (any(whole /= [2, 3, 4])) error stop 'FAIL: pointer'
  end subroutine
end program
