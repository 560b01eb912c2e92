#include "backend.h"
! Explicit steps of nonlinear heat conduction in a rod with insulated ends.
module solver
  use material
  implicit none
  private
  public :: advance
contains
  subroutine advance(t, flux)
    real(8), intent(inout) :: t(:), flux(0:)
    integer :: i, n

    n = size(t)
    !$acc parallel loop DEVICEVAR(t, flux)
    do i = 1, n - 1
      flux(i) = conductivity((t(i) + t(i + 1))/2)*(t(i) - t(i + 1))
    end do
    !$acc parallel loop DEVICEVAR(t, flux)
    do i = 1, n
      t(i) = t(i) + flux(i - 1) - flux(i)
    end do
  end subroutine
end module
