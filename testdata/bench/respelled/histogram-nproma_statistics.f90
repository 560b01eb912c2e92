! The histogram as a weather model's output statistics: NPROMA blocks with a short last one, a pointer component, a
! missing value to skip, and one column of a table of counts for each variable.
module mo_statistics
  use, intrinsic :: iso_fortran_env, only: real32
  implicit none
  integer, parameter :: sp = real32

  type :: t_distribution
    integer :: nbins
    real(sp) :: lower, upper, missval
    integer, pointer, contiguous :: counts(:, :) => null() ! (bin, variable)
  end type

contains

  subroutine sample_field(dist, ivar, nproma, nblks, npromz, field, lacc)
    type(t_distribution), intent(inout) :: dist
    integer, intent(in) :: ivar, nproma, nblks, npromz
    real(sp), intent(in) :: field(:, :)
    logical, intent(in) :: lacc
    real(sp) :: zrdelta
    integer :: jb, jc, nlen, ibin

    zrdelta = real(dist%nbins, sp) / (dist%upper - dist%lower)

    !$ACC KERNELS DEFAULT(PRESENT) ASYNC(1) IF(lacc)
    dist%counts(:, ivar) = 0
    !$ACC END KERNELS

    !$ACC PARALLEL DEFAULT(PRESENT) ASYNC(1) IF(lacc)
    !$ACC LOOP GANG PRIVATE(nlen)
    do jb = 1, nblks
      nlen = merge(nproma, npromz, jb /= nblks)
      !$ACC LOOP VECTOR PRIVATE(ibin)
      do jc = 1, nlen
        if (field(jc, jb) == dist%missval) cycle
        ibin = floor((field(jc, jb) - dist%lower) * zrdelta) + 1
        ibin = max(1, min(ibin, dist%nbins))
        !$ACC ATOMIC UPDATE
        dist%counts(ibin, ivar) = dist%counts(ibin, ivar) + 1
        !$ACC END ATOMIC
      end do
    end do
    !$ACC END PARALLEL
    !$ACC WAIT(1)
  end subroutine
end module

program histogram_bench
  use, intrinsic :: iso_fortran_env, only: real64
  use bench
  use mo_statistics
  implicit none
  integer, parameter :: bins = 256
  type(t_distribution) :: dist
  real(sp), allocatable :: field(:, :)
  real(real64), allocatable :: first(:), second(:)
  real(real64) :: got(bins), want(bins)
  real(sp) :: sample
  integer :: n, nproma, nblks, npromz, i, ibin

  n = merge(10007, 100000000, bench_small())
  nproma = merge(512, 8192, bench_small())
  nblks = (n - 1) / nproma + 1
  npromz = n - (nblks - 1) * nproma
  dist = t_distribution(nbins=bins, lower=0.0_sp, upper=1.0_sp, missval=-9e33_sp)
  allocate (dist%counts(bins, 1), field(nproma, nblks), first(n), second(n))
  call fill_noise(first, n, 1)
  call fill_noise(second, n, 2)
  field(:, nblks) = dist%missval
  want = 0
  do i = 1, n
    sample = real(first(i) * second(i), sp)
    field(mod(i - 1, nproma) + 1, (i - 1) / nproma + 1) = sample
    ibin = min(int(sample * bins) + 1, bins)
    want(ibin) = want(ibin) + 1
  end do
  deallocate (first, second)

  !$ACC ENTER DATA COPYIN(dist, field)
  !$ACC ENTER DATA CREATE(dist%counts)
  do while (bench_repeat())
    call sample_field(dist, 1, nproma, nblks, npromz, field, lacc=.true.)
  end do
  !$ACC EXIT DATA COPYOUT(dist%counts)
  !$ACC EXIT DATA DELETE(dist, field)

  got = dist%counts(:, 1)
  call expect(got, want, 0.0_real64)
  call bench_report('histogram', checksum(got, bins))
end program
