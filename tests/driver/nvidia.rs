//! Builds that were written for nvfortran and nvc.

use crate::support::{Project, assert_has};

#[test]
fn the_plain_program_needs_no_cuda() {
    let fortran = "k = 1\n!$acc serial copyin(k)\nk = 2\n!$acc end serial\nprint '(i0)', k\n#ifdef _OPENACC\n\
                   block\nuse openacc\ncall acc_init(acc_device_nvidia)\ncall acc_copyin(k)\n\
                   print '(i0)', acc_get_device_type(), acc_get_num_devices(acc_device_nvidia)\nend block\n#endif\nend\n";
    let c = "int main(void) {\nint k = 1;\n#pragma acc serial copyin(k)\nk = 0;\nreturn k;\n}\n";
    let project = Project::new(&[("a.F90", fortran), ("a.c", c)]);
    let build = |command| project.run(&format!("ACCX_NVCC=absent accx --target cuda {command} && ./a.out"));
    assert_eq!(build("gfortran -acc -noacc a.F90"), "2\n");
    assert_eq!(build("gfortran -acc=host a.F90"), "2\n2\n0\n");
    assert_eq!(build("gcc -Wall -Werror -ta=host a.c"), "");
    assert_eq!(project.run("accx gfortran -noacc -acc=host -acc=gpu,multicore a.F90; ./a.out"), "1\n5\n1\n");
}

#[test]
fn acc_makes_the_host_compiler_lenient() {
    let source = format!(
        "integer cost$\nreal(8) x\npointer (p, y)\ncost$ = {}z'100'\ncall f(x)\ncall f(cost$)\n\
         !$acc serial copy(x)\nx = 2\n!$acc end serial\nprint '(i, f4.1)', cost$, x\nend\nsubroutine f(x)\nend\n",
        " ".repeat(140)
    );
    let project = Project::new(&[("a.f90", &source), ("a.c", "int n;\n"), ("b.c", "int n;\nmain() { return n; }\n")]);
    assert_eq!(project.run("accx gfortran -acc a.f90; ./a.out").trim(), "256 2.0");
    project.expect(1, "accx gfortran a.f90");
    project.run("accx gcc -acc a.c b.c; ./a.out");
}

#[test]
fn host_options_take_effect() {
    let source = "real, volatile :: x = 1e-30\nreal, allocatable :: a(:)\nallocate(a(1))\nread *, i\n\
                  if (i == 0) print '(l1)', x*1e-10 == 0\nif (i == 2) a(i) = 0\nif (i == 3) x = 1/(x - x)\nend\n";
    let project = Project::new(&[("a.f90", source)]);
    project.run("accx gfortran -tp host -Mflushz -Mbounds -Ktrap=fp -Mrecursive -Mstack_arrays -Mallocatable=95 a.f90");
    assert_eq!(project.run("echo 0 | ./a.out"), "T\n");
    assert_has(&project.expect(2, "echo 2 | ./a.out").1, "above upper bound");
    assert_has(&project.run("echo 3 | ./a.out 2>&1 || true"), "SIGFPE");

    project.write("b.f90", "!$ error stop\nend\n");
    project.run("accx gfortran -mp -Mnoopenmp -Mpic -Mnodefaultunit -Mlfs -Msignextend b.f90 && ./a.out");
    assert_has(&project.expect(1, "accx gfortran -Hx,121,0x80 b.f90").1, "internal switch");
}

#[test]
fn the_multicore_target_starts_threads_for_a_loop() {
    let source = "real :: a(64)\ndo concurrent (i = 1:64)\na(i) = i\nend do\nprint '(i0)', nint(sum(a))\n\
                  call execute_command_line('ls /proc/$PPID/task | wc -l')\nend\n";
    let project = Project::new(&[("a.f90", source)]);
    let run = "OMP_NUM_THREADS=3 ./a.out";
    assert_eq!(project.run(&format!("accx --target cuda gfortran -stdpar=multicore a.f90; {run}")), "2080\n3\n");
    assert_eq!(project.run(&format!("accx --target multicore gfortran -stdpar a.f90; {run}")), "2080\n3\n");
    project.expect(1, "accx --target multicore --sanitize=bounds gfortran -stdpar a.f90");
}
