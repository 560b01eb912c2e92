! What translated Fortran host code calls: accx_host.h, and the few things that only Fortran can do.
! Every public name starts with accx_, so that none can clash with the user's.

! Where a user's name hides one of these, generated code imports it from here under another.
module accx_rt_intrinsics
  implicit none
  intrinsic :: allocated, associated, iachar, is_contiguous, lbound, len, present, size, storage_size, transfer
end module

module accx_rt
  use, intrinsic :: iso_c_binding, only: c_char, c_funptr, c_int, c_int64_t, c_intptr_t, c_loc, c_null_char, c_ptr, &
                                         accx_c_f_pointer => c_f_pointer, accx_c_funloc => c_funloc
  implicit none
  private
  public :: accx_launcher, accx_pass, accx_pass_allocated, accx_pass_any, accx_pass_assumed_size, accx_pass_bounds
  public :: accx_pass_value, accx_pass_type, accx_pass_procedure, accx_pass_length, accx_has_copy, accx_follow_storage
  public :: accx_runs_on_host, accx_host_done, accx_data_skip, accx_data_end, accx_wait_deferred
  public :: accx_transfer, accx_await_stream, accx_delete_when_freed, accx_describe, accx_pass_first
  public :: accx_routines_are_reentrant, accx_describe_view, accx_pass_assumed_rank, accx_describe_assumed_rank
  public :: accx_one, accx_pass_any_first, accx_c_f_pointer, accx_c_funloc, accx_use_device, accx_use_host, accx_not_contiguous

  type, bind(c) :: accx_dim
    integer(c_int64_t) :: lower, extent, stride, indirect
  end type

  type, bind(c) :: accx_description
    integer(c_int64_t) :: words(66)
  end type

  abstract interface
    subroutine accx_launcher() bind(c)
    end subroutine
  end interface

  ! Variables are targets with no intent, so that the compiler expects any later call to write them.
  interface
    subroutine accx_pass(variable) bind(c, name='accx_pass_descriptor')
      type(*), dimension(..), target, optional :: variable
    end subroutine

    ! For gfortran alone. It is not bind(c), so that the runtime gets the compiler's own descriptor.
    module subroutine accx_pass_allocated(variable)
      type(*), dimension(..), target :: variable
    end subroutine

    ! The same for an argument of the runtime's routines, which recognise the result and use the array in its place.
    module function accx_describe(variable) result(description)
      type(*), dimension(..), target :: variable
      type(accx_description) :: description
    end function

    ! Those two for an assumed-rank dummy. Before version 12, a bind(c) call resets its actual argument's lower bounds.
    module subroutine accx_pass_assumed_rank(variable)
      type(*), dimension(..), target :: variable
    end subroutine

    module function accx_describe_assumed_rank(variable) result(description)
      type(*), dimension(..), target :: variable
      type(accx_description) :: description
    end function

    ! Describes a pointer or an associate name. A section of `array` starts `skipped` elements into each dimension.
    function accx_describe_view(variable, array, skipped) result(description) bind(c)
      import :: accx_description, c_int64_t
      type(*), dimension(..), target :: variable
      type(*), dimension(..), target, optional :: array
      integer(c_int64_t), intent(in), optional :: skipped(*)
      type(accx_description) :: description
    end function

    subroutine accx_pass_first(element, bits) bind(c)
      import :: c_int64_t
      type(*), target :: element
      integer(c_int64_t), value :: bits
    end subroutine

    subroutine accx_pass_assumed_size() bind(c)
    end subroutine

    subroutine pass_integer_8(value) bind(c, name='accx_pass_value')
      import :: c_int64_t
      integer(c_int64_t), value :: value
    end subroutine

    subroutine pass_lower(dimension, lower) bind(c, name='accx_pass_lower')
      import :: c_int, c_int64_t
      integer(c_int), value :: dimension
      integer(c_int64_t), value :: lower
    end subroutine

    subroutine pass_object(object, bytes) bind(c, name='accx_pass_object')
      import :: c_int64_t
      type(*), target :: object
      integer(c_int64_t), value :: bytes
    end subroutine

    subroutine pass_section(origin, element_bytes, rank, dims) bind(c, name='accx_pass_section')
      import :: accx_dim, c_int, c_int64_t, c_intptr_t
      integer(c_intptr_t), value :: origin
      integer(c_int64_t), value :: element_bytes
      integer(c_int), value :: rank
      type(accx_dim), intent(in) :: dims(*)
    end subroutine

    integer(c_int) function runs_on_host() bind(c, name='accx_runs_on_host')
      import :: c_int
    end function

    integer(c_int) function host_done() bind(c, name='accx_host_done')
      import :: c_int
    end function

    integer(c_int) function has_copy() bind(c, name='accx_has_copy')
      import :: c_int
    end function

    integer(c_int) function routines_are_reentrant() bind(c, name='accx_routines_are_reentrant')
      import :: c_int
    end function

    subroutine accx_delete_when_freed() bind(c)
    end subroutine

    integer(c_int) function follow_storage() bind(c, name='accx_follow_storage')
      import :: c_int
    end function

    subroutine accx_data_skip() bind(c)
    end subroutine

    subroutine accx_data_end() bind(c)
    end subroutine

    subroutine accx_wait_deferred() bind(c)
    end subroutine

    type(c_ptr) function use_device(file, line, name, if_present) bind(c, name='accx_use_device')
      import :: c_char, c_int, c_ptr
      character(kind=c_char), intent(in) :: file(*), name(*)
      integer(c_int), value :: line, if_present
    end function

    subroutine not_contiguous(file, line, name) bind(c, name='accx_fail_not_contiguous')
      import :: c_char, c_int
      character(kind=c_char), intent(in) :: file(*), name(*)
      integer(c_int), value :: line
    end subroutine

    subroutine accx_transfer(to, from, to_described, from_described) bind(c, name='accx_assign_device_variable')
      import :: accx_description
      type(*), dimension(..), target :: to, from
      type(accx_description), optional :: to_described, from_described
    end subroutine

    integer(c_int) function finish_stream_8(stream) bind(c, name='accx_finish_stream')
      import :: c_int, c_int64_t
      integer(c_int64_t), value :: stream
    end function

    type(c_ptr) function accx_use_host() bind(c)
      import :: c_ptr
    end function
  end interface

  interface accx_pass_value
    procedure pass_integer_1, pass_integer_2, pass_integer_4, pass_integer_8
    procedure pass_logical_1, pass_logical_2, pass_logical_4, pass_logical_8
  end interface

  interface accx_await_stream
    procedure finish_stream_4, finish_stream_8
  end interface

  ! For what a type(*) dummy cannot take: polymorphic objects, and types with bound or final procedures.
  interface accx_pass_any
    procedure pass_scalar, pass_rank_1, pass_rank_2, pass_rank_3, pass_rank_4, pass_rank_5, pass_rank_6, pass_rank_7
  end interface

contains

  ! A stride that the compiler cannot fold, so that it takes `a(::accx_one())` for a section and not for all of `a`.
  ! A variable would be an error under OpenMP's `default(none)`.
  pure integer(c_int64_t) function accx_one()
    accx_one = 1
  end function

  subroutine pass_integer_1(value)
    integer(1), intent(in) :: value
    call pass_integer_8(int(value, 8))
  end subroutine

  subroutine pass_integer_2(value)
    integer(2), intent(in) :: value
    call pass_integer_8(int(value, 8))
  end subroutine

  subroutine pass_integer_4(value)
    integer(4), intent(in) :: value
    call pass_integer_8(int(value, 8))
  end subroutine

  subroutine pass_logical_1(value)
    logical(1), intent(in) :: value
    call pass_integer_8(merge(1_8, 0_8, value))
  end subroutine

  subroutine pass_logical_2(value)
    logical(2), intent(in) :: value
    call pass_integer_8(merge(1_8, 0_8, value))
  end subroutine

  subroutine pass_logical_4(value)
    logical(4), intent(in) :: value
    call pass_integer_8(merge(1_8, 0_8, value))
  end subroutine

  subroutine pass_logical_8(value)
    logical(8), intent(in) :: value
    call pass_integer_8(merge(1_8, 0_8, value))
  end subroutine

  integer(c_int) function finish_stream_4(stream)
    integer(4), intent(in) :: stream
    finish_stream_4 = finish_stream_8(int(stream, 8))
  end function

  ! The lower bounds of the array passed last.
  subroutine accx_pass_bounds(l1, l2, l3, l4, l5, l6, l7, l8, l9, l10, l11, l12, l13, l14, l15)
    integer(c_int64_t), intent(in) :: l1
    integer(c_int64_t), intent(in), optional :: l2, l3, l4, l5, l6, l7, l8, l9, l10, l11, l12, l13, l14, l15
    call pass_lower(0, l1)
    if (present(l2)) call pass_lower(1, l2)
    if (present(l3)) call pass_lower(2, l3)
    if (present(l4)) call pass_lower(3, l4)
    if (present(l5)) call pass_lower(4, l5)
    if (present(l6)) call pass_lower(5, l6)
    if (present(l7)) call pass_lower(6, l7)
    if (present(l8)) call pass_lower(7, l8)
    if (present(l9)) call pass_lower(8, l9)
    if (present(l10)) call pass_lower(9, l10)
    if (present(l11)) call pass_lower(10, l11)
    if (present(l12)) call pass_lower(11, l12)
    if (present(l13)) call pass_lower(12, l13)
    if (present(l14)) call pass_lower(13, l14)
    if (present(l15)) call pass_lower(14, l15)
  end subroutine

  ! Passes the address of the compiler's table for the object's dynamic type. gfortran keeps it in the second of the
  ! three words of a polymorphic pointer, and flang in the fourth of five.
  subroutine accx_pass_type(x)
    class(*), target, intent(in) :: x
    type :: box
      class(*), pointer :: object
    end type
    type(box) :: holder
    integer(c_int64_t) :: words(storage_size(holder)/64)
    holder%object => x
    words = transfer(holder, words)
    call pass_integer_8(words(size(words) - 1))
  end subroutine

  subroutine accx_pass_procedure(address)
    type(c_funptr), value :: address
    call pass_integer_8(transfer(address, 0_c_int64_t))
  end subroutine

  subroutine accx_pass_length(text)
    character(*), intent(in) :: text
    call pass_integer_8(len(text, c_int64_t))
  end subroutine

  logical(1) function accx_has_copy()
    accx_has_copy = has_copy() /= 0
  end function

  logical(1) function accx_routines_are_reentrant()
    accx_routines_are_reentrant = routines_are_reentrant() /= 0
  end function

  logical(1) function accx_follow_storage()
    accx_follow_storage = follow_storage() /= 0
  end function

  logical(1) function accx_runs_on_host()
    accx_runs_on_host = runs_on_host() /= 0
  end function

  subroutine accx_host_done()
    integer(c_int) :: zero
    zero = host_done()
  end subroutine

  type(c_ptr) function accx_use_device(file, line, name, if_present)
    character(*), intent(in) :: file, name
    integer(c_int), intent(in) :: line
    logical(1), intent(in) :: if_present
    accx_use_device = use_device(file//c_null_char, line, name//c_null_char, merge(1, 0, if_present))
  end function

  subroutine accx_not_contiguous(file, line, name)
    character(*), intent(in) :: file, name
    integer(c_int), intent(in) :: line
    call not_contiguous(file//c_null_char, line, name//c_null_char)
  end subroutine

  subroutine pass_scalar(x)
    class(*), target :: x
    call pass_object(x, storage_size(x, c_int64_t)/8)
  end subroutine

  subroutine accx_pass_any_first(x)
    class(*), target :: x
    call accx_pass_first(x, storage_size(x, c_int64_t))
  end subroutine

  integer(c_intptr_t) function address(x)
    class(*), target :: x
    address = address_of_bytes(x)
  end function

  integer(c_intptr_t) function address_of_bytes(x)
    type(*), target :: x
    address_of_bytes = transfer(c_loc(x), address_of_bytes)
  end function

  ! An array, given its first element and that element's neighbour in each dimension (itself, where it has none).
  subroutine pass_elements(first, extents, neighbours)
    class(*), target :: first
    integer(c_int64_t), intent(in) :: extents(:)
    integer(c_intptr_t), intent(in) :: neighbours(:)
    type(accx_dim) :: dims(size(extents))
    integer(c_int64_t) :: bytes, stride
    integer :: d
    bytes = storage_size(first, c_int64_t)/8
    stride = bytes
    do d = 1, size(extents)
      if (extents(d) > 1) stride = neighbours(d) - address(first)
      dims(d) = accx_dim(0, extents(d), stride, 0)
      stride = stride*extents(d)
    end do
    call pass_section(address(first), bytes, size(extents), dims)
  end subroutine

  subroutine pass_empty(extents)
    integer(c_int64_t), intent(in) :: extents(:)
    integer :: d
    call pass_section(0_c_intptr_t, 0_c_int64_t, size(extents), [(accx_dim(0, extents(d), 0, 0), d=1, size(extents))])
  end subroutine

  subroutine pass_rank_1(x)
    class(*), target :: x(:)
    integer(c_int64_t) :: n(1), s(1)
    n = shape(x, c_int64_t)
    s = min(n, 2_c_int64_t)
    if (any(n == 0)) then
      call pass_empty(n)
    else
      call pass_elements(x(1), n, [address(x(s(1)))])
    end if
  end subroutine

  subroutine pass_rank_2(x)
    class(*), target :: x(:, :)
    integer(c_int64_t) :: n(2), s(2)
    n = shape(x, c_int64_t)
    s = min(n, 2_c_int64_t)
    if (any(n == 0)) then
      call pass_empty(n)
    else
      call pass_elements(x(1, 1), n, [address(x(s(1), 1)), address(x(1, s(2)))])
    end if
  end subroutine

  subroutine pass_rank_3(x)
    class(*), target :: x(:, :, :)
    integer(c_int64_t) :: n(3), s(3)
    n = shape(x, c_int64_t)
    s = min(n, 2_c_int64_t)
    if (any(n == 0)) then
      call pass_empty(n)
    else
      call pass_elements(x(1, 1, 1), n, [address(x(s(1), 1, 1)), address(x(1, s(2), 1)), &
                                         address(x(1, 1, s(3)))])
    end if
  end subroutine

  subroutine pass_rank_4(x)
    class(*), target :: x(:, :, :, :)
    integer(c_int64_t) :: n(4), s(4)
    n = shape(x, c_int64_t)
    s = min(n, 2_c_int64_t)
    if (any(n == 0)) then
      call pass_empty(n)
    else
      call pass_elements(x(1, 1, 1, 1), n, [address(x(s(1), 1, 1, 1)), address(x(1, s(2), 1, 1)), &
                                            address(x(1, 1, s(3), 1)), address(x(1, 1, 1, s(4)))])
    end if
  end subroutine

  subroutine pass_rank_5(x)
    class(*), target :: x(:, :, :, :, :)
    integer(c_int64_t) :: n(5), s(5)
    n = shape(x, c_int64_t)
    s = min(n, 2_c_int64_t)
    if (any(n == 0)) then
      call pass_empty(n)
    else
      call pass_elements(x(1, 1, 1, 1, 1), n, [address(x(s(1), 1, 1, 1, 1)), address(x(1, s(2), 1, 1, 1)), &
                                               address(x(1, 1, s(3), 1, 1)), address(x(1, 1, 1, s(4), 1)), &
                                               address(x(1, 1, 1, 1, s(5)))])
    end if
  end subroutine

  subroutine pass_rank_6(x)
    class(*), target :: x(:, :, :, :, :, :)
    integer(c_int64_t) :: n(6), s(6)
    n = shape(x, c_int64_t)
    s = min(n, 2_c_int64_t)
    if (any(n == 0)) then
      call pass_empty(n)
    else
      call pass_elements(x(1, 1, 1, 1, 1, 1), n, [address(x(s(1), 1, 1, 1, 1, 1)), address(x(1, s(2), 1, 1, 1, 1)), &
                                                  address(x(1, 1, s(3), 1, 1, 1)), address(x(1, 1, 1, s(4), 1, 1)), &
                                                  address(x(1, 1, 1, 1, s(5), 1)), address(x(1, 1, 1, 1, 1, s(6)))])
    end if
  end subroutine

  subroutine pass_rank_7(x)
    class(*), target :: x(:, :, :, :, :, :, :)
    integer(c_int64_t) :: n(7), s(7)
    n = shape(x, c_int64_t)
    s = min(n, 2_c_int64_t)
    if (any(n == 0)) then
      call pass_empty(n)
    else
      call pass_elements(x(1, 1, 1, 1, 1, 1, 1), n, [address(x(s(1), 1, 1, 1, 1, 1, 1)), address(x(1, s(2), 1, 1, 1, 1, 1)), &
                                                     address(x(1, 1, s(3), 1, 1, 1, 1)), address(x(1, 1, 1, s(4), 1, 1, 1)), &
                                                     address(x(1, 1, 1, 1, s(5), 1, 1)), address(x(1, 1, 1, 1, 1, s(6), 1)), &
                                                     address(x(1, 1, 1, 1, 1, 1, s(7)))])
    end if
  end subroutine
end module
