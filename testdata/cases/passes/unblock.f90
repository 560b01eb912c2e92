! Loops that were strip-mined by hand give the same results as one loop. Each runs on the host, then on the device.
program unblock
  implicit none
  integer, parameter :: rows = 5, lengths(*) = [-3, 0, 1, 64, 150], sizes(*) = [-4, 1, 7, 64, 100000]
  integer :: host(200, rows), device(200, rows), form, l, s, failures = 0

  do form = 1, 8
    do l = 1, size(lengths)
      do s = 1, size(sizes)
        call run(form, lengths(l), sizes(s), .false., host)
        call run(form, lengths(l), sizes(s), .true., device)
        if (all(host == device)) cycle
        print *, 'form', form, 'n', lengths(l), 'width', sizes(s)
        failures = failures + 1
      end do
    end do
  end do
  if (failures > 0) error stop 'FAIL'
  print *, 'PASS'
contains
  subroutine run(form, n, width, on, a)
    integer, intent(in) :: form, n, width
    logical, intent(in) :: on
    integer, intent(out) :: a(200, rows)
    integer :: start, first, last, block, i, row, own, total, pair(2)

    a = reshape([(mod(i, 11), i=1, size(a))], shape(a))
    total = 0
    select case (form)
    case (1)
      !$acc parallel loop gang private(last, pair) reduction(+:total) if(on)
      do start = 1, n, width ! optimised: unblock
        last = min(start + width - 1, n)
        !$acc loop vector reduction(+:total) private(pair)
        do i = start, last
          if (mod(i, 5) == 0) cycle
          pair = [i, a(i, 1)]
          a(i, 1) = pair(1)*pair(2)
          total = total + i
        end do
      end do
    case (2) ! Three blocks may stop short of n, or begin past it.
      !$acc kernels if(on)
      !$acc loop independent
      do block = 1, 3 ! optimised: unblock
        first = (block - 1)*width + 1
        !$acc loop independent
        do i = first, min(n, block*width)
          a(i, 1) = a(i, 1) + i
        end do
      end do
      !$acc end kernels
    case (3)
      !$acc parallel loop if(on)
      do row = 1, rows
        do start = 2, n, width ! optimised: unblock
          do i = start, min(start + width - 1, n)
            a(i, row) = a(i, row) + mod(a(i - 1, row), 7)
          end do
        end do
      end do
    case (4) ! The width is negative in some rows only.
      !$acc parallel loop if(on)
      do row = 1, rows
        own = 2*row - 5
        do start = 2, n, own
          do i = start, min(start + own - 1, n)
            a(i, row) = a(i, row) + mod(a(i - 1, row), 7)
          end do
        end do
      end do
    case (5)
      !$acc parallel loop if(on)
      do row = 1, rows
        blocks: do start = 1, n, width
          do i = start, min(start + width - 1, n)
            if (mod(i, 6) == row) cycle blocks
            a(i, row) = -i
          end do
        end do blocks
        do start = 1, n, width
          do i = start, min(start + width - 1, n)
            if (mod(i, 9) == row) exit
            a(i, row) = 2*a(i, row)
          end do
        end do
      end do
    case (6) ! The indices are read after the loops.
      !$acc parallel loop if(on)
      do row = 1, rows
        i = -1
        do start = 1, n, width
          do i = start, min(start + width - 1, n)
            a(i, row) = row
          end do
        end do
        a(199:200, row) = [i, start]
      end do
    case (7) ! The blocks run backwards.
      !$acc parallel loop if(on)
      do row = 1, rows
        do start = n, 2, -4
          do i = start, min(start + 3, n)
            a(i, row) = a(i, row) + a(i - 1, row)
          end do
        end do
      end do
    case (8) ! Each row has its own length.
      !$acc parallel loop gang if(on)
      do row = 1, rows
        !$acc loop worker
        do start = row, n - row, width ! optimised: unblock
          !$acc loop vector
          do i = start, min(start + width - 1, n + row)
            a(i, row) = a(i, row) + i
          end do
        end do
      end do
    end select
    a(198, 1) = total
  end subroutine
end program
