! A section of a pointer or an associate name for a component of each element, in clauses and in routine calls.
! Needs separate device memory.
program pointer_to_components
  use openacc
  implicit none
  type :: cell
    real :: mass, heat
  end type
  type(cell), target :: cells(3, 6)
  real, pointer :: p(:, :)
  integer :: j

  p => cells%heat
  call fill()
  !$acc enter data copyin(p(2, 3:5))
  cells%heat = 0
  !$acc exit data copyout(p(2, 3:5))
  call check('clause')

  call fill()
  call acc_copyin(p(2, 3:5))
  if (.not. acc_is_present(p(2, 4:5)) .or. acc_is_present(p(2, 2:3))) error stop 'FAIL: acc_is_present'
  call acc_copyin(p(2, 9:8))
  cells%heat = 0
  !$acc update self(p(2, 3:3)) if(acc_is_present(p(2, 3:5)))
  if (cells(2, 3)%heat /= 3) error stop 'FAIL: condition'
  call acc_copyout(p(2, 3:5))
  call check('routine')

  associate (row => cells(2, :)%heat)
    call fill()
    call acc_copyin(row(3:5))
    cells%heat = 0
    !$acc exit data copyout(row(3:5))
    call check('associate name')
  end associate
  print *, 'PASS'
contains
  subroutine fill()
    cells = cell(-1, -1)
    cells(2, :)%heat = [(j, j=1, 6)]
  end subroutine

  subroutine check(what)
    character(*), intent(in) :: what
    if (all(cells(2, :)%heat == [0, 0, 3, 4, 5, 0]) .and. count(cells%heat /= 0) == 3 .and. all(cells%mass == -1)) return
    print *, 'FAIL: ', what
    error stop
  end subroutine
end program
