! The code that stands for acc_attach would fall outside a loop that the call ends.
subroutine attach_all(cells)
  use openacc
  type :: cell
    sequence
    real, pointer :: p(:)
  end type
  type(cell) :: cells(4)
  do 10 i = 1, 4
10 call acc_attach(cells(i)%p) ! expect-error: unsupported
end subroutine
