! Threads do not call a procedure whose locals a flag has made static.
! settings: multicore
! compiler-flags: -O0 -fno-automatic
program static_locals
  implicit none
  integer, parameter :: n = 200000
  integer :: a(n), i

  !$acc parallel loop
  do i = 1, n
    a(i) = i
  end do
  !$acc parallel loop
  do i = 1, n
    call quadruple(a(i))
  end do
  !$acc parallel loop
  do i = 1, n
    block
      integer :: half
      half = a(i)/2
      a(i) = a(i) + half
    end block
  end do
  do i = 1, n
    if (a(i) /= 6*i) error stop 'a shared local'
  end do
  print '(a)', 'PASS'
contains
  subroutine quadruple(x)
    !$acc routine seq
    integer :: x, copies(4)
    copies = x
    x = sum(copies)
  end subroutine
end program
