! Histograms in kernels of several shapes, and under several names. Each runs on the host, then on the device.
module histograms
  implicit none
  integer, parameter :: rows = 300, columns = 150
  type histogram
    real(8), pointer :: bins(:)
  end type
contains
  subroutine add(bins, at)
    !$acc routine seq
    real(8), intent(inout) :: bins(:)
    integer, intent(in) :: at
    !$acc atomic
    bins(at) = bins(at) + 1
  end subroutine

  subroutine run(on, counts, highest)
    logical, intent(in) :: on
    real(8), intent(out), target :: counts(-3:60)
    integer, intent(out) :: highest(4)
    real(8), pointer :: same(:)
    type(histogram) :: h
    integer :: row, c

    counts = 1
    highest = -5
    !$acc parallel loop gang num_gangs(7) if(on) ! optimised: tally
    do row = 1, rows
      !$acc atomic
      highest(mod(row, 3) + 1) = max(highest(mod(row, 3) + 1), -row)
      !$acc loop vector
      do c = 1, mod(row, columns)
        !$acc atomic
        counts(mod(row*c, 40) - 3) = counts(mod(row*c, 40) - 3) + 2
      end do
    end do

    h%bins => counts(5:36)
    !$acc parallel loop copyin(h) copy(h%bins) if(on) ! optimised: tally
    do c = 1, rows*columns
      call add(h%bins, mod(c, 32) + 1)
    end do

    !$acc parallel loop gang if(on)
    do row = 1, rows
      !$acc loop vector
      do c = 1, columns
        call add(counts(60:0:-2), mod(row + c, 31) + 1)
      end do
    end do

    ! An iteration reads its own update under the other name.
    same => counts
    !$acc data copy(counts) if(on)
    !$acc parallel loop gang present(same) if(on)
    do row = 1, 30
      !$acc loop vector
      do c = 1, columns
        !$acc atomic
        counts(row) = counts(row) + 1
      end do
      same(30 + row) = same(30 + row) + same(row)
    end do
    !$acc end data
  end subroutine
end module

program tally
  use histograms
  implicit none
  real(8) :: counts(64, 2)
  integer :: highest(4, 2)

  call run(.false., counts(:, 1), highest(:, 1))
  call run(.true., counts(:, 2), highest(:, 2))
  if (any(counts(:, 1) /= counts(:, 2)) .or. any(highest(:, 1) /= highest(:, 2))) error stop 'FAIL'
  print *, 'PASS'
end program
