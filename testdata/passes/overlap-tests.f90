! accx-options: --disable-pass=elide-temporaries
subroutine f(a, b)
  real, pointer :: a(:), b(:)
  !$acc kernels
  a = b
  !$acc end kernels
end subroutine
