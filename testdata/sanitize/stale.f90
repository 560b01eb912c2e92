! Host and device copies that are out of step.
module gas
  real(8) :: gamma = 1
  !$acc declare copyin(gamma)
contains
  real(8) function pressure(energy)
    !$acc routine seq
    real(8), value :: energy
    pressure = (gamma - 1)*energy ! report 7: stale read of `gamma`
  end function
end module

program stale
  use gas
  implicit none
  integer, parameter :: n = 100
  real(8) :: a(n), b(n), scale, total
  integer :: bug, i
  character(8) :: argument
  call get_command_argument(1, argument)
  read (argument, *) bug
  a = 1; b = 0; scale = 2; total = 0

  !$acc data copyin(a, scale) create(b) copy(total)
  a(40) = 7
  !$acc update device(a) if(bug /= 1) async
  !$acc parallel loop async
  do i = 1, n - merge(1, 0, bug == 2)
    b(i) = a(i) ! report 1: stale read of `a` | byte 312 | update device
  end do
  !$acc wait

  scale = 3
  total = 5
  !$acc update device(scale) if(bug /= 3)
  !$acc update device(total) if(bug /= 4)
  !$acc parallel loop reduction(+:total) ! report 4: stale read of `total`
  do i = 1, n
    total = total + b(i) ! report 2: uninitialised read of `b` | `copyin`
    total = total + scale ! report 3: stale read of `scale`
  end do

  ! The host's change is older than what the kernel writes, and the kernel reads only what is in step.
  a(1:50) = -1
  !$acc parallel loop
  do i = 1, 50
    a(i) = a(i + 50)
  end do
  if (bug == 5) a(3) = 9
  !$acc update self(a) ! report 5: copy back of `a` | newer data on the host
  !$acc end data

  gamma = 1.4d0
  !$acc update device(gamma) if(bug /= 7)
  !$acc parallel loop
  do i = 1, n
    b(i) = pressure(1d0)
  end do

  !$acc enter data copyin(b) ! note 6: `b` | still mapped at exit
  !$acc exit data delete(b) if(bug /= 6)
end program
