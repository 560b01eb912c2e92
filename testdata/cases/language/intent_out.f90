! An intent(out) object takes the default value of its dynamic type. The target of an intent(out) pointer is left alone.
module counters
  implicit none
  type :: counter
    integer :: hits = 3
  end type
  type, extends(counter) :: timer
    integer :: ticks = 4
  end type
  type :: history
    integer :: length
    real, allocatable :: samples(:)
  end type
contains
  elemental subroutine restart(object)
    !$acc routine seq
    type(counter), intent(out) :: object
  end subroutine

  subroutine restart_any(object, spare)
    !$acc routine seq
    class(counter), intent(out) :: object
    class(counter), intent(out), optional :: spare
    object%hits = object%hits + 10
  end subroutine

  subroutine forget(link)
    !$acc routine seq
    type(counter), pointer, intent(out) :: link
  end subroutine

  subroutine begin(record, length)
    !$acc routine seq
    type(history), intent(out) :: record
    integer, intent(in) :: length
    record%length = merge(-1, length, allocated(record%samples))
  end subroutine

  integer function begun(length)
    !$acc routine seq
    integer, intent(in) :: length
    type(history) :: record
    call begin(record, length)
    begun = record%length
  end function
end module

program intent_out
  use counters
  implicit none
  type(timer) :: timers(8), spares(8), parents(8)
  type(history) :: records(8)
  type(counter), target :: kept
  type(counter), pointer :: link
  integer :: i

  timers = timer(90, 91)
  spares = timers
  parents = timers
  !$acc parallel loop
  do i = 1, 8
    call restart_any(timers(i), spares(i))
    call restart_any(parents(i)%counter)
    call restart(parents(i)%counter)
    call begin(records(i), begun(i))
  end do
  if (any(timers%hits /= 13) .or. any(timers%ticks /= 4)) error stop 'an extension'
  if (any(spares%hits /= 3) .or. any(spares%ticks /= 4)) error stop 'an optional extension'
  if (any(parents%hits /= 3) .or. any(parents%ticks /= 91)) error stop 'the parent component'
  if (any(records%length /= [(i, i = 1, 8)])) error stop 'nothing allocated'

  kept%hits = 50
  link => kept
  !$acc serial copy(kept)
  call forget(link)
  !$acc end serial
  if (kept%hits /= 50) error stop 'a pointer'
  print '(a)', 'PASS'
end program
