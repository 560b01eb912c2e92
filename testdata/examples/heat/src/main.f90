! Lets a hot cell cool, and checks that energy is conserved. Fortran maps the data, and C finds it present.
program heat
  use iso_c_binding, only: c_int, c_double
  use solver
  implicit none
  include 'sizes.inc'
  interface
    real(c_double) function total_energy(n, t) bind(c)
      import
      integer(c_int), value :: n
      real(c_double), intent(in) :: t(n)
    end function
  end interface
  real(8) :: t(cells), flux(0:cells), before, after
  integer :: step

  t = 0
  t(cells/2) = 1
  flux = 0
  !$acc data copy(t) copyin(flux)
  before = total_energy(cells, t)
  do step = 1, steps
    call advance(t, flux)
  end do
  after = total_energy(cells, t)
  !$acc end data

  print '(a, f6.4, a, f6.4)', 'peak ', maxval(t), ', energy ', after
  if (abs(after - before) > 1d-12 .or. maxval(t) >= 1) error stop 'energy was lost, or nothing moved'
  print '(a)', 'PASS'
end program
