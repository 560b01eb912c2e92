! The openacc module (section 3.1). It holds only interfaces: the runtime library has the routines.
module openacc
  implicit none
  include 'openacc_lib.h'
end module
