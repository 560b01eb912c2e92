C     openacc_lib.h in fixed form, and an assumed-size array, which is
C     found by its address. Needs separate device memory.
      program apiinc
      implicit none
      include 'openacc_lib.h'
      integer a(50), i
      do 10 i = 1, 50
        a(i) = i
   10 continue
      call acc_init(acc_device_default)
      call acc_present_or_copyin(a)
      call twice(a, 50)
      call acc_wait_all()
      if (.not. acc_async_test(3) .or. a(50) .ne. 50) stop 1
      call acc_copyout(a(1), 200)
      if (a(50) .ne. 100 .or. acc_is_present(a)) stop 2
      print '(a)', 'PASS'
      end

      subroutine twice(a, n)
      integer a(*)
C$ACC PARALLEL LOOP PRESENT(A) ASYNC(3)
      do 10 i = 1, n
        a(i) = 2 * a(i)
   10 continue
      end
