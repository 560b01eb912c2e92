module frame
implicit none
integer :: a1(3000), a2(150, 150), a3(40, 40, 40), o1(3000), o2(150, 150), o3(40, 40, 40), bins(3000)
real(8) :: r1(3000)
contains

subroutine blend(target, value)
  !$acc routine seq
  integer :: target, value
  target = mod(2 * target + value, 997)
end subroutine

integer function ramp(array, count, start)
  !$acc routine vector
  integer :: count, array(count), start, at, total
  total = mod(start, 7)
  !$acc loop vector reduction(+:total)
  do at = 1, count
    array(at) = mod(start + 5 * at, 997)
    total = total + array(at)
  end do
  ramp = mod(total, 997)
end function

subroutine scatter(array, count, seed)
  integer :: count, array(count), seed, at
  integer(8) :: state
  state = seed
  do at = 1, count
    state = mod(state * 48271, 2147483647_8)
    array(at) = int(mod(state, 1993_8)) - 996
  end do
end subroutine

subroutine fill()
  call scatter(a1, size(a1), 1); call scatter(a2, size(a2), 2); call scatter(a3, size(a3), 3)
  call scatter(o1, size(o1), 5); call scatter(o2, size(o2), 6); call scatter(o3, size(o3), 7)
  call scatter(bins, size(bins), 4)
  r1 = 0
end subroutine

subroutine digest(name, array, count)
  character(*) :: name
  integer :: count, array(count), at
  integer(8) :: total
  total = 0
  do at = 1, count
    total = mod(total * 31 + array(at), 2147483647_8)
  end do
  print '(a, 1x, i0)', name, total
end subroutine

subroutine report(total)
  integer :: total, at
  print '(a, i0)', 'total ', total
  print '(a, es24.16e3)', 'r1 ', sum([((1 + mod(at, 7)) * (abs(r1(at)) + r1(at) / 2), at = 1, size(r1))])
  call digest('o1', o1, size(o1)); call digest('o2', o2, size(o2)); call digest('o3', o3, size(o3))
  call digest('bins', bins, size(bins))
end subroutine

subroutine finish()
  print '(a)', 'end'
  flush (6)
end subroutine
end module
