! Loops that step counters by hand run the same trips, and leave the same values, once they are counted.
program inductions
  implicit none
  integer, parameter :: rows = 40
  double precision :: a(0:500), got(4, rows), total
  integer :: first(rows + 1), row, j, k, n

  a = [(mod(7*k, 11), k=0, 500)]
  first(1) = 1
  do row = 1, rows
    first(row + 1) = first(row) + mod(5*row, 9)
  end do

  !$acc parallel loop private(total, k, n)
  do row = 1, rows
    total = 0
    k = first(row)
    do while (k < first(row + 1)) ! optimised: inductions
      total = total + a(k)
      k = k + 1
    end do
    got(1, row) = total + 1000*k

    total = 0
    k = row
    do j = first(row) + 2, first(row + 1) - 1 ! optimised: inductions
      k = k + row
      total = total + a(k)
    end do
    got(2, row) = total + 1000*k

    total = 0
    n = first(row + 1)
    do ! optimised: inductions
      n = n - 1
      if (n < first(row)) exit
      total = total + a(n)
    end do
    got(3, row) = total + 1000*n

    k = 0
    do j = first(row), first(row + 1) - 1
      if (a(j) < 5) cycle
      k = k + 1
      total = total + a(k)
    end do
    got(4, row) = k
  end do

  do row = 1, rows
    n = max(first(row + 1) - first(row) - 2, 0)
    associate (own => a(first(row):first(row + 1) - 1))
      if (any(got(:, row) /= [sum(own) + 1000*first(row + 1), sum(a(2*row:(n + 1)*row:row)) + 1000*(n + 1)*row, &
                              sum(own) + 1000*(first(row) - 1), dble(count(own >= 5))])) error stop 'FAIL'
    end associate
  end do
  print *, 'PASS'
end program
