! A device routine in a module: accx inlines it into the kernels of other files.
module material
  implicit none
contains
  pure real(8) function conductivity(temperature)
    !$acc routine seq
    real(8), intent(in) :: temperature
    conductivity = 0.1d0 + 0.05d0*temperature
  end function
end module
