! Array elements in loop bounds are read at launch, and must have the value that the kernel would have read.
! It needs separate device memory.
module boxes
  implicit none
  type box
    integer :: lo(2), hi(2)
  end type
  integer :: reach(0:1) = [3, 4]
  !$acc declare copyin(reach)
contains
  subroutine fill(a, lo, hi, extra)
    integer, intent(in) :: lo(*), hi(-1:)
    integer, intent(in), optional :: extra(2)
    integer, intent(inout) :: a(lo(1):, lo(2):)
    integer :: i, j
    !$acc parallel loop collapse(2) ! optimised: hoist-elements
    do j = lo(2), hi(0)
      do i = lo(1), hi(-1)
        a(i, j) = a(i, j) + i - lo(1)
      end do
    end do
    !$acc kernels ! optimised: hoist-elements
    if (present(extra)) a(lo(1):extra(1), lo(2):extra(2)) = 7
    !$acc end kernels
  end subroutine
end module

program hoist_elements
  use boxes
  implicit none
  integer :: a(9, 9), i, j, b, total, corners(4), n(2), fixed(2)
  integer, allocatable, target :: sizes(:, :)
  integer, allocatable :: missing(:)
  integer, pointer :: other(:)
  type(box) :: blocks(3)

  a = 0
  corners = [4, 0, 5, 0]
  call fill(a, [2, 3], corners(1:3:2))
  call expect('dummies', sum(a), 9)
  call fill(a, [2, 3], corners(3:1:-2), [3, 3])
  call expect('an optional dummy', sum(a), 9 + 12 + 14 - 2)

  blocks = [(box([1, b], [b + 1, 5]), b=1, 3)]
  total = 0
  do b = 1, 3
    !$acc parallel loop collapse(2) reduction(+:total) ! optimised: hoist-elements
    do j = blocks(b)%lo(2), blocks(b)%hi(2)
      do i = blocks(b)%lo(1), blocks(b)%hi(1)
        total = total + 1
      end do
    end do
  end do
  call expect('components', total, 10 + 12 + 12)

  allocate (sizes(2, -1:1))
  sizes = reshape([1, 2, 3, 4, 5, 6], [2, 3])
  !$acc data copyin(sizes)
  sizes = 0
  total = 0
  do b = -1, 0
    !$acc parallel loop reduction(+:total) ! optimised: hoist-elements
    do j = 1, sizes(2, b + 1)
      !$acc loop reduction(+:total)
      do i = 1, sizes(1, b)
        total = total + 1
      end do
    end do
    !$acc serial
    sizes(1, 0) = 8
    !$acc end serial
  end do
  call expect("the device's copy", total, 4*1 + 6*8)

  other => sizes(:, 1)
  total = 0
  !$acc kernels
  other(1) = 2
  do j = 1, sizes(1, 1)
    do i = 1, sizes(2, 1)
      total = total + 1
    end do
  end do
  !$acc end kernels
  call expect('a store through a pointer', total, 12)
  !$acc end data

  fixed = [2, 3]
  !$acc enter data copyin(fixed)
  fixed = [4, 5]
  total = 0
  !$acc parallel loop collapse(2) firstprivate(fixed) reduction(+:total) ! optimised: hoist-elements
  do j = 1, fixed(1)*reach(0)
    do i = 1, fixed(2)
      total = total + 1
    end do
  end do
  call expect('firstprivate', total, 60)
  !$acc exit data delete(fixed)

  n = [2, 3]
  b = 100000000
  total = 0
  !$acc kernels
  if (b <= 2) a(1:n(b), 1:2) = 1
  if (allocated(missing)) a(1:missing(1), 1:2) = 1
  b = 2
  do j = 1, n(b)
    do i = 1, n(1)
      total = total + 1
    end do
  end do
  !$acc end kernels
  call expect('a subscript that changes', total, 6)

  b = -100000000
  a = 0
  !$acc kernels ! optimised: hoist-elements
  if (b > 0) a(1:n(b), 1:2) = 1
  a(1:n(1), 1:n(2)) = 2
  !$acc end kernels
  call expect('an element that is never read', sum(a), 12)
  print *, 'PASS'
contains
  subroutine expect(what, got, want)
    character(*), intent(in) :: what
    integer, intent(in) :: got, want
    if (got /= want) print *, 'FAIL: ', what, got, want
    if (got /= want) error stop
  end subroutine
end program
