! What device code and clauses may take from the modules that come with the compiler or with accx.
! A procedure declared `intrinsic` here is lowered by its name. LONG_DOUBLE is replaced by the host's kind.

module iso_c_binding
  integer, parameter :: c_signed_char = 1, c_short = 2, c_int = 4, c_long = 8, c_long_long = 8, c_size_t = 8
  integer, parameter :: c_int8_t = 1, c_int16_t = 2, c_int32_t = 4, c_int64_t = 8
  integer, parameter :: c_int_least8_t = 1, c_int_least16_t = 2, c_int_least32_t = 4, c_int_least64_t = 8
  integer, parameter :: c_intmax_t = 8, c_intptr_t = 8, c_ptrdiff_t = 8, c_bool = 1, c_char = 1
  integer, parameter :: c_float = 4, c_double = 8, c_long_double = LONG_DOUBLE, c_float128 = 16
  integer, parameter :: c_float_complex = 4, c_double_complex = 8, c_long_double_complex = LONG_DOUBLE
  character, parameter :: c_null_char = achar(0), c_horizontal_tab = achar(9), c_new_line = achar(10)
  character, parameter :: c_alert = achar(7), c_backspace = achar(8), c_vertical_tab = achar(11)
  character, parameter :: c_form_feed = achar(12), c_carriage_return = achar(13)
  type :: c_ptr
    integer(8), private :: address
  end type
  type :: c_funptr
    integer(8), private :: address
  end type
  type(c_ptr), parameter :: c_null_ptr = c_ptr(0)
  type(c_funptr), parameter :: c_null_funptr = c_funptr(0)
  intrinsic :: c_sizeof, c_loc, c_associated, c_f_pointer
end module

module iso_fortran_env
  integer, parameter :: int8 = 1, int16 = 2, int32 = 4, int64 = 8, real32 = 4, real64 = 8, real128 = 16
  integer, parameter :: logical8 = 1, logical16 = 2, logical32 = 4, logical64 = 8
  integer, parameter :: integer_kinds(5) = [1, 2, 4, 8, 16], atomic_int_kind = 4, atomic_logical_kind = 4
  integer, parameter :: input_unit = 5, output_unit = 6, error_unit = 0, iostat_end = -1, iostat_eor = -2
  integer, parameter :: character_storage_size = 8, file_storage_size = 8, numeric_storage_size = bit_size(0)
end module

module ieee_arithmetic
  type :: ieee_class_type
    integer :: class
  end type
  type(ieee_class_type), parameter :: ieee_signaling_nan = ieee_class_type(1), ieee_quiet_nan = ieee_class_type(2)
  type(ieee_class_type), parameter :: ieee_negative_inf = ieee_class_type(3), ieee_positive_inf = ieee_class_type(10)
  intrinsic :: ieee_is_nan, ieee_is_finite, ieee_is_negative, ieee_is_normal, ieee_unordered, ieee_value
  intrinsic :: ieee_copy_sign, ieee_next_after, ieee_rem, ieee_rint, ieee_scalb, ieee_logb, ieee_fma
  intrinsic :: ieee_selected_real_kind, ieee_support_inf, ieee_support_nan, ieee_support_datatype
end module

module ieee_exceptions
end module

module ieee_features
end module

module openacc
  integer, parameter :: openacc_version = 202211
  integer, parameter :: acc_device_kind = 4, acc_handle_kind = 4, acc_device_property_kind = 4
  integer(4), parameter :: acc_device_current = -1, acc_device_none = 0, acc_device_default = 1, acc_device_host = 2
  integer(4), parameter :: acc_device_not_host = 4, acc_device_nvidia = 5, acc_device_radeon = 8
  integer(4), parameter :: acc_async_noval = -1, acc_async_sync = -2, acc_async_default = -3
  intrinsic :: acc_on_device, acc_attach, acc_attach_async
  intrinsic :: acc_detach, acc_detach_async, acc_detach_finalize, acc_detach_finalize_async
  intrinsic :: acc_copyin, acc_copyin_async, acc_pcopyin, acc_present_or_copyin
  intrinsic :: acc_create, acc_create_async, acc_pcreate, acc_present_or_create
  intrinsic :: acc_copyout, acc_copyout_async, acc_copyout_finalize, acc_copyout_finalize_async
  intrinsic :: acc_delete, acc_delete_async, acc_delete_finalize, acc_delete_finalize_async
  intrinsic :: acc_update_device, acc_update_device_async, acc_update_self, acc_update_self_async
  intrinsic :: acc_memcpy_to_device, acc_memcpy_to_device_async, acc_memcpy_from_device, acc_memcpy_from_device_async
  intrinsic :: acc_memcpy_d2d, acc_memcpy_d2d_async, acc_wait_any, acc_wait_any_device
  intrinsic :: acc_is_present, acc_map_data, acc_unmap_data, acc_deviceptr
end module

module omp_lib
  integer, parameter :: omp_initial_device = -1
  intrinsic :: omp_is_initial_device, omp_get_team_num, omp_get_num_teams, omp_get_thread_num
  intrinsic :: omp_get_num_threads, omp_get_max_threads, omp_get_thread_limit
end module
