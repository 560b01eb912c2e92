! What NVIDIA's modules share: the names that all of them offer, and the conversions of their arguments.
!
! Without CUDA Fortran's `device` attribute and its directives that waive type checks, standard Fortran can still accept
! what nvfortran does: an integer of any kind is `class(*)`, and an array of any type and rank is `type(*), dimension(..)`.
module accx_nv_base
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_c_binding, only: c_ptr, c_devptr => c_ptr, c_null_ptr, c_null_devptr => c_null_ptr
  implicit none
  private :: examine, examine_like, length, once, create_key, get_specific, set_specific, make_key, key, key_is_made

  integer, parameter :: cuda_stream_kind = c_intptr_t, cuda_count_kind = c_size_t
  integer(4), parameter :: CUDA_R_32F = 0, CUDA_R_64F = 1, CUDA_R_16F = 2, CUDA_C_32F = 4, CUDA_C_64F = 5, CUDA_R_32I = 10

  type :: cudaDataType
    integer(4) :: datatype
  end type

  ! What nvfortran keeps for each host thread.
  type :: accx_nv_thread_state
    integer(cuda_stream_kind) :: default_stream = 0
    integer(4) :: blas_status = 0
    type(c_ptr), allocatable :: blas_handles(:) ! one for each device
  end type

  ! Fortran has thread-local variables only under OpenMP, so these are a pthread_key_t and a pthread_once_t.
  integer(c_int) :: key, key_is_made = 0

  interface
    ! The address of `argument`, or the one that it holds if it is a C pointer. `model` is a null one.
    ! It is not bind(c), since gfortran before version 12 would then reset the lower bounds of the user's array.
    module subroutine examine(argument, model, address, element_bytes)
      type(*), target :: argument(..), model(..)
      type(c_ptr), intent(out) :: address
      integer(c_int64_t), intent(out) :: element_bytes
    end subroutine

    subroutine accx_nv_fail(message) bind(c, name='accx_library_fail')
      import
      character(kind=c_char), intent(in) :: message(*)
    end subroutine

    type(c_funptr) function accx_nv_host_blas(symbol, array) bind(c, name='accx_host_blas')
      import
      character(kind=c_char), intent(in) :: symbol(*)
      type(c_ptr), value :: array
    end function

    integer(c_size_t) function length(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function

    integer(c_int) function once(is_done, action) bind(c, name='pthread_once')
      import
      integer(c_int) :: is_done
      type(c_funptr), value :: action
    end function

    integer(c_int) function create_key(key, destructor) bind(c, name='pthread_key_create')
      import
      integer(c_int), intent(out) :: key
      type(c_funptr), value :: destructor
    end function

    type(c_ptr) function get_specific(key) bind(c, name='pthread_getspecific')
      import
      integer(c_int), value :: key
    end function

    integer(c_int) function set_specific(key, state) bind(c, name='pthread_setspecific')
      import
      integer(c_int), value :: key
      type(c_ptr), value :: state
    end function
  end interface

contains

  subroutine make_key() bind(c, name='accx_nv_make_key')
    if (create_key(key, c_null_funptr) /= 0) call accx_nv_fail('no thread-local storage is left'//c_null_char)
  end subroutine

  function accx_nv_thread() result(state)
    type(accx_nv_thread_state), pointer :: state
    integer(c_int) :: status
    status = once(key_is_made, c_funloc(make_key))
    if (c_associated(get_specific(key))) then
      call c_f_pointer(get_specific(key), state)
    else
      allocate (state)
      allocate (state%blas_handles(0))
      if (set_specific(key, c_loc(state)) /= 0) call accx_nv_fail('no thread-local storage is left'//c_null_char)
    end if
  end function

  ! gfortran 9 cannot read back a module in which `type(*)` directly follows a `function` statement that has a type.
  function c_devloc(x)
    type(c_ptr) :: c_devloc
    type(*), target :: x(..)
    c_devloc = c_loc(x)
  end function

  integer(c_int64_t) function accx_nv_size(n)
    class(*), intent(in) :: n
    accx_nv_size = 0
    select type (n)
    type is (integer(1))
      accx_nv_size = n
    type is (integer(2))
      accx_nv_size = n
    type is (integer(4))
      accx_nv_size = n
    type is (integer(8))
      accx_nv_size = n
    type is (cudaDataType)
      accx_nv_size = n%datatype
    class default
      call accx_nv_fail('an argument must be an integer, and is not'//c_null_char)
    end select
  end function

  integer(c_int) function accx_nv_int(n)
    class(*), intent(in) :: n
    integer(c_int64_t) :: wide
    wide = accx_nv_size(n)
    if (abs(wide) > huge(accx_nv_int)) call accx_nv_fail('an integer argument does not fit in 32 bits'//c_null_char)
    accx_nv_int = int(wide, c_int)
  end function

  ! Both descriptors take the same route to C, so that their type codes can be compared whatever the compiler.
  type(c_ptr) function examine_like(argument, model, element_bytes)
    type(*), target :: argument(..), model(..)
    integer(c_int64_t), intent(out) :: element_bytes
    call examine(argument, model, examine_like, element_bytes)
  end function

  function accx_nv_data(argument)
    type(c_ptr) :: accx_nv_data
    type(*), target :: argument(..)
    type(c_ptr), target, save :: model = c_null_ptr
    integer(c_int64_t) :: element_bytes
    accx_nv_data = examine_like(argument, model, element_bytes)
  end function

  function accx_nv_integers(argument, bytes)
    type(c_ptr) :: accx_nv_integers
    type(*), target, optional :: argument(..)
    integer, intent(in) :: bytes
    accx_nv_integers = c_null_ptr
    if (.not. present(argument)) return
    ! A disassociated pointer gives 0, and a C pointer 1.
    if (all(accx_nv_bytes(1, argument, argument) /= [0, 1, bytes])) &
      call accx_nv_fail('an array must hold integers of kind '//achar(iachar('0') + bytes)//c_null_char)
    accx_nv_integers = accx_nv_data(argument)
  end function

  ! The size of `count` elements of a copy's operands. A C pointer's elements are bytes.
  integer(c_int64_t) function accx_nv_bytes(count, one, other)
    class(*), intent(in) :: count
    type(*), target :: one(..), other(..)
    type(c_ptr), target, save :: model = c_null_ptr
    type(c_ptr) :: address
    integer(c_int64_t) :: element_bytes(2)
    address = examine_like(one, model, element_bytes(1))
    address = examine_like(other, model, element_bytes(2))
    accx_nv_bytes = accx_nv_size(count)*maxval(element_bytes)
  end function

  function accx_nv_string(text) result(string)
    type(c_ptr), intent(in) :: text
    character(:), allocatable :: string
    character, pointer :: letters(:)
    call c_f_pointer(text, letters, [length(text)])
    allocate (character(size(letters)) :: string)
    string = transfer(letters, string)
  end function
end module
