! Clauses whose items gfortran describes wrongly: sections of `character(:)` arrays, components and substrings of the
! elements of allocatable and pointer arrays, and associate names. Needs separate device memory.
program parts_of_elements
  implicit none
  type pair
    integer :: left, right
  end type
  type table
    character(:), allocatable :: names(:), title
  end type

  call litter()
  call deferred_lengths()
  call litter()
  call components(3)
  call litter()
  call associated_with([1, 2, 3, 4, 5, 6])
  print *, 'PASS'
contains
  subroutine litter()
    integer(8), volatile :: junk(2000)
    junk = 24
  end subroutine

  ! Each `update` brings back `d` from the device, into text that the host has overwritten with `h`.
  subroutine deferred_lengths()
    character(:), allocatable :: words(:), grid(:, :)
    character(:), pointer :: shared(:)
    type(table) :: t
    integer :: none

    allocate (character(2) :: words(0:5), grid(3, 2), shared(4), t%names(4))
    words(:) = 'dd'; grid(:, :) = 'dd'; shared(:) = 'dd'; t%names(:) = 'dd'; t%title = 'dddd'
    !$acc data copyin(words(1:), grid, shared, t%names(2:4), t%title)
    words(:) = 'hh'; grid(:, :) = 'hh'; shared(:) = 'hh'; t%names(:) = 'hh'; t%title(:) = 'hhhh'
    none = 0
    !$acc update self(words(3:1:-2), words(4:5)(2:2), words(9:none), grid(2, :), shared(3:), t%names(3:3), t%title(2:3))
    !$acc end data
    call expect(words, 'hhddhhddhdhd')
    call expect(grid(:, 1), 'hhddhh')
    if (grid(1, 2)//grid(2, 2)//grid(3, 2) /= 'hhddhh' .or. t%title /= 'hddh') error stop 'FAIL: a row or a scalar'
    call expect(shared, 'hhhhdddd')
    call expect(t%names, 'hhhhddhh')
    deallocate (shared)
  end subroutine

  subroutine expect(words, joined)
    character(*), intent(in) :: words(:), joined
    integer :: i
    do i = 1, size(words)
      if (words(i) /= joined(2*i - 1:2*i)) error stop 'FAIL: a section of deferred length'
    end do
  end subroutine

  subroutine components(n)
    integer, intent(in) :: n
    type(pair), allocatable :: cells(:, :)
    type(pair), pointer :: row(:)
    integer :: i

    cells = reshape([(pair(i, -i), i=1, 2*n)], [n, 2])
    allocate (row(0:n), source=pair(1, 2))
    !$acc data copyin(cells, row)
    cells = pair(0, 0)
    row = pair(0, 0)
    !$acc update self(cells%right, cells(2:, 2)%left, row(:)%right)
    !$acc end data
    if (any([cells%right] /= [(-i, i=1, 2*n)]) .or. sum(cells%left) /= 11) error stop 'FAIL: an allocatable'
    if (any(row%left /= 0) .or. any(row%right /= 2)) error stop 'FAIL: a pointer'
    deallocate (row)
  end subroutine

  subroutine associated_with(values)
    integer, intent(in) :: values(:)
    integer, allocatable :: a(:, :)

    a = reshape(values, [3, 2])
    associate (outer => a)
      associate (inner => outer)
        !$acc kernels
        inner = 2*inner
        !$acc end kernels
      end associate
    end associate
    if (any([a] /= 2*values)) error stop 'FAIL: an associate name'
  end subroutine
end program
