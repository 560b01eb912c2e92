! Reductions of arrays, allocatables, sections, elements and derived types, and sections in private and firstprivate.
program aggregate_reductions
  implicit none
  integer, parameter :: n = 1003
  type moments
    integer :: count
    real(8) :: total(2)
  end type
  type(moments) :: stats
  integer :: bins(0:6), part(6), tops(0:1, 0:2), one(3), rows(4, 20), sums(4), out(n), i, j, k, width
  integer, allocatable :: heap(:), scratch(:), table(:)
  logical :: hit(0:9)

  width = 5; k = 2
  allocate (heap(0:width - 1), scratch(width), table(width))
  bins = 100; part = -1; tops = 0; one = 0; heap = 0; hit = .false.; stats = moments(1, [0d0, 0.5d0])
  !$acc parallel loop reduction(+:bins, part(2:5), one(k), heap, stats) reduction(max:tops) reduction(.or.:hit)
  do i = 0, n - 1
    bins(mod(i, 7)) = bins(mod(i, 7)) + 1
    part(2 + mod(i, 4)) = part(2 + mod(i, 4)) + 1
    one(k) = one(k) + 2
    heap(mod(i, width)) = heap(mod(i, width)) + i
    stats%count = stats%count + 1
    stats%total(1 + mod(i, 2)) = stats%total(1 + mod(i, 2)) + 0.5d0
    tops(mod(i, 2), mod(i, 3)) = max(tops(mod(i, 2), mod(i, 3)), i)
    hit(mod(i*i, 10)) = hit(mod(i*i, 10)) .or. .true.
  end do
  if (bins(0) /= 244 .or. bins(6) /= 243 .or. any(part /= [-1, 250, 250, 250, 249, -1])) error stop 'array, section'
  if (any(one /= [0, 2*n, 0]) .or. sum(heap) /= n*(n - 1)/2) error stop 'element, allocatable'
  if (tops(0, 0) /= 1002 .or. tops(1, 2) /= 1001 .or. count(hit) /= 6) error stop 'max, or'
  if (stats%count /= n + 1 .or. any(stats%total /= 251)) error stop 'derived type'

  !$acc parallel loop gang private(sums) copyout(rows)
  do j = 1, 20
    sums = j
    !$acc loop vector reduction(+:sums)
    do i = 1, 400
      sums(1 + mod(i, 4)) = sums(1 + mod(i, 4)) + j
    end do
    rows(:, j) = sums
  end do
  if (any(rows /= spread([(101*j, j=1, 20)], 1, 4))) error stop 'vector loop'

  scratch = 0; table = [(i, i=1, width)]
  !$acc parallel loop private(scratch(1:width)) firstprivate(table(:)) copyout(out)
  do i = 1, n
    scratch = i*table
    out(i) = scratch(1) + scratch(width)
  end do
  if (any(out /= [(6*i, i=1, n)]) .or. any(scratch /= 0)) error stop 'private sections'
  print '(a)', 'PASS'
end program
