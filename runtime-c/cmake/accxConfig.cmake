# The accx package: cmake -Daccx_DIR=$(accx config --cmake-dir)
#
#   find_package(accx REQUIRED)
#   accx_enable(<target>...)
#
# An enabled target's Fortran and C sources are compiled through accx. Its source list is left as it was written,
# so CMake's own scanning of headers and modules still applies.

if(CMAKE_VERSION VERSION_LESS 3.18)
  message(FATAL_ERROR "accx needs CMake 3.18 or later")
endif()

file(READ "${CMAKE_CURRENT_LIST_DIR}/executable.txt" _accx_executable)
set(ACCX_EXECUTABLE "${_accx_executable}" CACHE FILEPATH "The accx program")

set(_accx_target cuda)
if(NOT "$ENV{ACCX_TARGET}" STREQUAL "")
  set(_accx_target "$ENV{ACCX_TARGET}")
endif()
set(ACCX_TARGET "${_accx_target}" CACHE STRING "What accx builds kernels for: cuda, cpu or multicore")
set_property(CACHE ACCX_TARGET PROPERTY STRINGS cuda cpu multicore)
set(ACCX_OPTIONS "" CACHE STRING "More options for accx, as a list, such as --gpu-arch=90;--remarks")

# Sets `result` to the words that `accx config` prints for `query`.
function(_accx_config result query)
  set(compiler "")
  if(CMAKE_Fortran_COMPILER_LOADED)
    set(compiler --compiler "\"${CMAKE_Fortran_COMPILER}\" ${CMAKE_Fortran_COMPILER_ARG1}")
  endif()
  execute_process(
    COMMAND "${ACCX_EXECUTABLE}" --target "${ACCX_TARGET}" ${ACCX_OPTIONS} config ${query} ${compiler}
    OUTPUT_VARIABLE line ERROR_VARIABLE problem RESULT_VARIABLE status OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "accx config ${query} failed (${status}):\n${problem}")
  endif()
  separate_arguments(words UNIX_COMMAND "${line}")
  set(${result} "${words}" PARENT_SCOPE)
endfunction()

# Under Ninja, CMake misses a Fortran `include` that stands beside its source, unless that is an include directory.
function(_accx_scan_source_directories target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(base ${target} SOURCE_DIR)
  list(FILTER sources INCLUDE REGEX "^[^$]*\\.[fF][0-9a-zA-Z]*$")
  if(CMAKE_GENERATOR MATCHES "Ninja")
    foreach(source IN LISTS sources)
      get_filename_component(source "${source}" ABSOLUTE BASE_DIR "${base}")
      get_filename_component(directory "${source}" DIRECTORY)
      target_include_directories(${target} PRIVATE "$<$<COMPILE_LANGUAGE:Fortran>:${directory}>")
    endforeach()
  endif()
endfunction()

function(accx_enable)
  set(launcher "${ACCX_EXECUTABLE}" "--target=${ACCX_TARGET}" ${ACCX_OPTIONS})
  list(JOIN launcher "\" \"" link_launcher)
  _accx_config(libraries --libs)

  # The Makefile generators rebuild for changed flags but not for a changed launcher, so the flags carry its digest.
  string(MD5 digest "${launcher}")
  set(options "-DACCX_SETTINGS=0x${digest}")
  if(CMAKE_Fortran_COMPILER_LOADED)
    # Ninja preprocesses Fortran without the launcher. There flang needs -fopenacc to keep the directives.
    _accx_config(flags --fflags)
    list(FILTER flags INCLUDE REGEX "^-[ID]")
    if(CMAKE_Fortran_COMPILER_ID MATCHES "Flang")
      list(PREPEND flags -fopenacc)
    endif()
    list(APPEND options "$<$<COMPILE_LANGUAGE:Fortran>:${flags}>")
  endif()

  foreach(target IN LISTS ARGN)
    foreach(language Fortran C)
      # A compiler cache goes behind accx, where it sees the translated files.
      get_property(cache TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER)
      list(FILTER cache INCLUDE REGEX "(^|/)(ccache|sccache|distcc)$")
      set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER ${launcher} ${cache})
    endforeach()
    # The older way to ask for ccache would put it in front.
    get_property(rule GLOBAL PROPERTY RULE_LAUNCH_COMPILE)
    if(rule MATCHES "ccache$")
      set_property(TARGET ${target} PROPERTY RULE_LAUNCH_COMPILE "env")
      set_property(TARGET ${target} PROPERTY Fortran_COMPILER_LAUNCHER ${launcher} "${rule}")
      set_property(TARGET ${target} PROPERTY C_COMPILER_LAUNCHER ${launcher} "${rule}")
    endif()
    target_compile_options(${target} PRIVATE ${options})
    _accx_scan_source_directories(${target})
    get_target_property(type ${target} TYPE)
    if(type MATCHES "EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY")
      set_property(TARGET ${target} PROPERTY RULE_LAUNCH_LINK "\"${link_launcher}\"")
    else()
      # The property is set directly, since a project may use either form of target_link_libraries, but not both.
      set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})
    endif()
  endforeach()
endfunction()
