  integer, parameter :: cells = 1000, steps = 20
