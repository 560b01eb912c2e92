//! What builds do to a compiler, done to `accx COMPILER`.

use crate::support::{C_PROGRAM, FORTRAN_PROGRAM, Project, assert_has, flang_and_clang, tool};

fn programs() -> Project {
    Project::new(&[("f.F90", FORTRAN_PROGRAM), ("c.c", C_PROGRAM)])
}

#[test]
fn probes_get_the_compilers_own_answers() {
    let project = Project::new(&[]);
    for probe in
        ["gfortran --version", "gcc -dumpmachine", "gcc -print-file-name=libm.so", "gcc -c -xc /dev/null -o /dev/null"]
    {
        assert_eq!(project.run(&format!("accx {probe}")), project.run(probe));
    }
    assert_has(&project.run("accx gcc -dM -E - </dev/null"), "#define _OPENACC 202211");
    assert_has(&project.expect(1, "accx gcc -c absent.c").1, "absent.c");
    assert!(project.names().is_empty());
}

#[test]
fn one_source_gives_one_object() {
    let project = programs();
    project.run("accx gfortran -c f.F90 c.c; accx gcc -c c.c -o /dev/null; test -c /dev/null");
    assert_eq!(project.names(), ["c.c", "c.o", "f.F90", "f.o"]);
    project.passes("accx gfortran f.o; ./a.out");
    project.passes("accx gcc c.o; ./a.out");
    project.passes("accx gfortran -static f.o; ./a.out");
    if tool(&["nvcc"]).is_some() {
        assert_has(&project.expect(1, "accx --target cuda gcc c.o").1, "c.o was compiled for the cpu target");
    }
}

#[test]
fn directives_survive_a_separate_preprocessing_step() {
    let project = programs();
    project.passes("accx gfortran -cpp -E f.F90 -o pp.f90; accx gfortran -fpreprocessed pp.f90; ./a.out");
    project.passes("accx gcc -E c.c > pp.i; accx gcc pp.i; ./a.out");
    if let Some((flang, clang)) = flang_and_clang() {
        project.passes(&format!("accx {flang} -cpp -E f.F90 > pp.f90; accx {flang} pp.f90; ./a.out"));
        project.passes(&format!("accx {clang} -E c.c -o pp.i; accx {clang} -Wall -Werror pp.i; ./a.out"));
    }
}

#[test]
fn indented_preprocessor_lines_are_accepted() {
    let free = format!("  #include \"n.h\"\n\t# ifdef N\n{FORTRAN_PROGRAM}  #endif\n");
    let fixed = "   #define N 1\n      if (N .eq.\n     #if(0)) print '(a)', 'PASS'\n      end\n      function if(i)\n      if = 1\n      end\n";
    let project = Project::new(&[("src/a.F90", &free), ("src/n.h", "#define N\n"), ("b.F", fixed)]);
    project.passes("accx gfortran -MD src/a.F90 -o a; ./a");
    assert_eq!(project.read("a.d"), "a: src/a.F90 \\\n  src/n.h\n");
    project.passes("accx gfortran -E src/a.F90 -o pp.f90; accx gfortran -fpreprocessed pp.f90; ./a.out");
    project.passes("accx run b.F");
}

#[test]
fn sources_are_found_in_response_files_on_standard_input_and_after_x() {
    let project =
        Project::new(&[("it's here/a b.c", C_PROGRAM), ("outer", "-O1 @inner\r\n"), ("f.txt", FORTRAN_PROGRAM)]);
    project.write("inner", "\"it's here/a b.c\"\r\n-o 'the app'");
    project.passes("accx gcc @outer; './the app'");
    project.passes("accx gcc -x c - < \"it's here/a b.c\"; ./a.out");
    project.passes("accx gfortran -ffree-form -x f95 f.txt -x none -lm; ./a.out");
}

#[test]
fn openacc_and_nvidia_flags_are_absorbed_or_mapped() {
    let program = "module m\nreal :: x\nend module\nuse m\n!$acc serial copyout(k)\nk = kind(x) + kind(1.0)\n!$acc end serial\n\
                   if (k == 16 .and. kind(x) == 8) print '(a)', 'PASS'\nend\n";
    let project = Project::new(&[("a.f90", program), ("mods/.keep", "")]);
    project.passes("accx gfortran -fopenacc -acc -gpu=cc90 -fast -r8 -module mods a.f90; ./a.out");
    assert_eq!(project.run("ls mods"), "m.accx\nm.mod\n");
    assert_has(&project.expect(1, "accx gfortran -acc -gpu=managed a.f90").1, "unsupported-option");
}

#[test]
fn our_runtime_wins_over_libgomp() {
    let program = "use openacc\nif (acc_get_num_devices(acc_device_not_host) > 0) print '(a)', 'PASS'\nend\n";
    Project::new(&[("a.f90", program)]).passes("accx gfortran -fopenmp a.f90 -lgomp; ./a.out");
}

#[test]
fn depfiles_name_the_users_files() {
    let project = Project::new(&[("src/a.c", &format!("#include \"a b.h\"\n{C_PROGRAM}")), ("src/a b.h", "int x;\n")]);
    project.run("accx gcc -MMD -MP -c src/a.c; accx gcc -MD -MT target -MF other.d -c src/a.c");
    assert_eq!(project.read("a.d"), "a.o: src/a.c \\\n  src/a\\ b.h\nsrc/a\\ b.h:\n");
    assert!(project.read("other.d").starts_with("target: src/a.c \\\n"));
}

#[test]
fn a_plain_c_file_is_compiled_once_unless_a_header_has_directives() {
    let project = Project::new(&[
        ("plain.c", "#include <stdio.h>\n#include \"a $b.h\"\nint f(void) { int unused; return 0; }\n"),
        ("a $b.h", "int f(void);\n"),
        ("outer.c", "#include <inner.h>\n"),
        ("system/inner.h", C_PROGRAM),
    ]);
    let (_, printed) = project.expect(0, "accx --verbose gcc -Wall -MMD -c plain.c");
    assert_eq!((printed.matches("+ /").count(), printed.matches("warning:").count()), (1, 1), "{printed}");
    assert_eq!(project.read("plain.d"), "plain.o: plain.c \\\n  a\\ $$b.h\n");
    project.passes("accx gcc -Isystem outer.c; ./a.out");
    project.passes("accx gcc -isystem system outer.c; ./a.out");
}

#[test]
fn shared_libraries_and_the_program_have_one_present_table() {
    let library =
        "void NAME(int *a) {\n#pragma acc parallel loop present(a[0:4])\nfor (int i = 0; i < 4; i++) a[i] += i;\n}\n";
    let main = "#include <stdio.h>\nvoid one(int *), two(int *);\nint main(void) {\nint a[4] = {0};\n#pragma acc data copy(a)\n\
                { one(a); two(a); }\nputs(a[3] == 6 ? \"PASS\" : \"wrong\");\n}\n";
    Project::new(&[("lib.c", library), ("main.c", main)]).passes(
        "for name in one two; do accx gcc -fPIC -shared -DNAME=$name lib.c -o lib$name.so; done
         accx gcc main.c -L. -lone -ltwo -Wl,-rpath,$PWD; ./a.out",
    );
}

#[test]
fn link_time_optimisation_and_coverage_keep_working() {
    let project = programs();
    project.passes("accx gcc -O2 -flto -c c.c; accx gcc -flto c.o; ./a.out");
    project.passes("mkdir obj; accx gcc --coverage -c c.c -o obj/c.o; accx gcc --coverage obj/c.o; ./a.out");
    assert_eq!(project.run("ls obj"), "c.gcda\nc.gcno\nc.o\n");
}

#[test]
fn host_errors_point_at_the_users_line() {
    let project = Project::new(&[
        ("f.f90", &FORTRAN_PROGRAM.replace("  print", "  call nonsense(\n  print")),
        ("c.c", &C_PROGRAM.replace("puts(", "nonsense = 1; puts(")),
    ]);
    assert_has(&project.expect(1, "accx gfortran -c f.f90").1, "f.f90:10:");
    assert_has(&project.expect(1, "accx gcc -c c.c").1, "c.c:8:");
    assert_eq!(project.names(), ["c.c", "f.f90"]);
}

#[test]
fn offload_is_never_dropped_silently() {
    let project = Project::new(&[("a.c", C_PROGRAM), ("b.cpp", C_PROGRAM)]);
    assert_has(&project.expect(1, "unset ACCX_TARGET; ACCX_NVCC=/missing accx gcc -c a.c").1, "--target cpu");
    assert_has(&project.expect(1, "accx g++ -c b.cpp").1, "b.cpp:5");
    assert_eq!(project.names(), ["a.c", "b.cpp"]);
}

#[test]
fn one_word_forms_and_mpi_wrappers() {
    let project = programs();
    project.passes("ln -s $(command -v accx) accx-gcc; ./accx-gcc c.c; ./a.out");
    project.passes("fc=$(accx config --wrapper gfortran); unset ACCX_TARGET; $fc f.F90; ./a.out");
    if tool(&["mpif90"]).is_some() {
        project.passes("OMPI_FC='accx gfortran' mpif90 f.F90; ./a.out");
        project.passes("OMPI_FC='accx gfortran' accx mpif90 f.F90; ./a.out");
    }
}

#[test]
fn generated_files_can_be_kept() {
    let project = programs();
    project.run("accx --keep kept gfortran -c f.F90");
    assert_eq!(project.run("ls kept"), "f.host.f90\nf.kernels.cu\n");
}

#[test]
fn a_continued_pragma_survives_trailing_blanks_and_windows_line_ends() {
    let continued = C_PROGRAM.replace("loop BOTH", "loop \\\n  BOTH");
    for text in [continued.replace('\n', " \t\n"), format!("\u{feff}{}", continued.replace('\n', "\r\n"))] {
        Project::new(&[("c.c", &text)]).passes("accx gcc c.c -o c; ./c");
    }
}
