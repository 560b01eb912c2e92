! A routine's subscript that the launcher cannot foresee stops the program if it leaves an old dummy's declared size.
! stops-with: `a` is used outside the part of it that is on the device
! settings: gnu llvm nvcc gpu
program beyond_size_in_routine
  implicit none
  real :: u(4, 2)
  u = 0
  call scatter(u, 4, [1, 3, 5, 7])
  print *, u(3, 2)
contains
  subroutine scatter(a, n, at)
    integer :: n, at(n), i
    real :: a(n, 1)
    !$acc parallel loop
    do i = 1, n
      call set(a, at(i))
    end do
  end subroutine

  subroutine set(x, k)
    !$acc routine seq
    real :: x(*)
    integer :: k
    x(k) = 1
  end subroutine
end program
