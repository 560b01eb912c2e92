//! Compiler options that change meaning: however they are given, device code follows them or they are refused.

use crate::support::{C_PROGRAM, FORTRAN_PROGRAM, Project, assert_has, flang_and_clang};

fn project() -> Project {
    Project::new(&[("main.f90", FORTRAN_PROGRAM), ("main.c", C_PROGRAM)])
}

#[test]
fn options_that_are_not_followed_are_refused_in_every_spelling() {
    let project = project();
    project.write("flags", "-O2\r\n-fpack-struct=2\r\n");
    for options in [
        "-fsso-struct=big-endian",
        "-fexec-charset=IBM1047",
        "-mfpmath=387",
        "-mabi=ms",
        "-fno-pack-struct -fpack-struct",
        "--pack-struct",
        "-Wp,-fpack-struct",
        "@flags",
        "-ta=radeon",
        "-Munheard_of",
        "-gpu=cc90,mem:managed",
        "-gpu=misspelt",
    ] {
        assert_has(&project.expect(1, &format!("accx check main.c -- {options}")).1, "unsupported-option");
    }
    assert_has(&project.expect(1, "accx gfortran -stdpar=cuda -c main.f90").1, "`-stdpar=cuda`");
}

#[test]
fn harmless_and_cancelled_options_are_accepted() {
    for options in [
        "-fpack-struct -fno-pack-struct -m32 -m64 -mfpmath=sse -fexec-charset=UTF-8 -mms-bitfields",
        "-acc=gpu,host,noautopar -gpu=cc80,cuda12.4,lineinfo,maxregcount:64,mem:separate,nomanaged",
        "-ta=tesla:cc70,8.0,pinned,host",
    ] {
        project().run(&format!("accx check main.c -- {options}"));
    }
    project().run("accx check main.f90 -- -fcoarray=lib -fpack-derived -fno-pack-derived");
}

#[test]
fn options_from_a_wrapper_or_the_compiler_command_count() {
    let source = "!$acc serial copyout(k)\nk = kind(1.0)\n!$acc end serial\nif (k == 8) print '(a)', 'PASS'\nend\n";
    let project = Project::new(&[("a.f90", source), ("fc", "#!/bin/sh\nexec gfortran -fdefault-real-8 \"$@\"\n")]);
    project.passes("chmod +x fc; accx ./fc a.f90; ./a.out");
    project.passes("accx run a.f90 --compiler 'gfortran -fdefault-real-8'");
    if let Some((flang, _)) = flang_and_clang() {
        project.passes(&format!("accx {flang} -Xflang -fdefault-real-8 a.f90; ./a.out"));
    }
}

#[test]
fn options_in_pragmas_and_attributes_count() {
    let project = project();
    for line in [
        "#pragma scalar_storage_order big-endian",
        "#pragma GCC optimize (\"O2\", \"single-precision-constant\")",
        "void f(void) __attribute__((optimize(\"-fshort-enums\")));",
    ] {
        project.write("a.c", &format!("{line}\n{C_PROGRAM}"));
        assert_has(&project.expect(1, "accx check a.c").1, "unsupported-option");
    }
    project.write("a.c", &format!("#pragma STDC FP_CONTRACT OFF\n{C_PROGRAM}"));
    assert_has(&project.expect(0, "accx --verbose gcc -c a.c").1, "-ffp-contract=off");
}

#[test]
fn a_module_keeps_the_options_that_it_was_compiled_with() {
    let module = "module m\ninteger, parameter :: k = kind(1d0)\nend\n";
    let user = "use m\n!$acc serial copyout(j)\nj = k\n!$acc end serial\nend\n";
    let project = Project::new(&[("m.f90", module), ("user.f90", user)]);
    project.run("accx gfortran -freal-8-real-4 -c m.f90");
    assert_has(&project.expect(1, "accx gfortran -c user.f90").1, "compiled with `-freal-8-real-4`");

    // The module's `k` is now private, so this is another variable.
    project.write("user.f90", &user.replace("use m", "use m\nk = 3").replace("end\n", "print '(i0)', j\nend\n"));
    assert_eq!(project.run("accx gfortran -fmodule-private -c m.f90; accx gfortran user.f90; ./a.out"), "3\n");
}

#[test]
fn every_request_for_openmp_offload_translates_target_regions() {
    let source = "k = 1\n!$omp target map(to: k)\nk = 2\n!$omp end target\nif (k == 1) print '(a)', 'PASS'\nend\n";
    let project = Project::new(&[("a.f90", source), ("a.cpp", "void f() {\n#pragma omp \\\n target\n;}\n")]);
    for options in [
        "-mp=align,gpu",
        "-mp -target=gpu",
        "-fopenmp -foffload=nvptx-none",
        "-fopenmp -fopenmp-targets=nvptx64-nvidia-cuda -Xopenmp-target=nvptx64-nvidia-cuda -march=sm_80",
        "-fopenmp --offload-arch=sm_80",
    ] {
        project.passes(&format!("accx gfortran {options} a.f90; ./a.out"));
    }
    assert_eq!(project.run("accx gfortran -fopenmp -foffload=disable a.f90; ./a.out"), "");
    assert_has(&project.expect(1, "accx gcc -fopenmp -foffload=nvptx-none -c a.cpp").1, "a.cpp:2");
}

#[test]
fn the_runtime_routines_link_under_each_underscoring() {
    let calls = "call acc_set_default_async(5)\nif (acc_get_default_async() == 5) print '(a)', 'PASS'\nend\n";
    let project = Project::new(&[
        ("used.f90", &format!("use openacc\n{calls}")),
        ("included.f90", &format!("include 'openacc_lib.h'\n{calls}")),
        ("preprocessed.F90", &format!("#include \"openacc_lib.h\"\n{calls}")),
        ("implicit.f90", &format!("integer acc_get_default_async\n{calls}")),
    ]);
    for file in ["used.f90", "included.f90", "preprocessed.F90"] {
        project.passes(&format!("accx gfortran -fno-underscoring {file}; ./a.out"));
    }
    assert_has(&project.expect(1, "accx gfortran -fno-underscoring implicit.f90").1, "add `use openacc`");
    project.passes("accx gfortran -ff2c implicit.f90; ./a.out");
}

#[test]
fn fixed_form_options_hold_for_device_code() {
    let source = "      CHARACTER*2 S\nC$ACC SERIAL COPYOUT(K, S)\n      K = 1\nD     K = 2\n      S = 'A\n     +B'\n\
                  C$ACC END SERIAL\n      PRINT '(I0, A)', K, S\n      END\n";
    let project = Project::new(&[("a.f", source)]);
    assert_eq!(project.run("accx gfortran -fd-lines-as-code -fno-pad-source a.f; ./a.out"), "2AB\n");
    assert_eq!(project.run("accx gfortran -fd-lines-as-comments a.f; ./a.out"), "1A \n");
}

#[test]
fn a_standard_decides_which_names_are_intrinsic() {
    let source = "!$acc serial copyout(x)\nx = gamma(3.0)\n!$acc end serial\nprint '(i0)', nint(x)\nend\n\
                  function gamma(x)\ngamma = 14*x\nend\n";
    let project = Project::new(&[("a.f90", source)]);
    assert_eq!(project.run("accx gfortran -std=f2003 a.f90; ./a.out"), "42\n");
    assert_eq!(project.run("accx gfortran -std=f2008 a.f90; ./a.out"), "2\n");
}

#[test]
fn dec_extensions_are_followed_or_refused() {
    let counter = "do i = 1, 2\n!$acc serial copyout(k)\nk = next()\n!$acc end serial\nend do\nprint '(i0)', k\nend\n\
                   function next()\ninteger, static :: calls\ncalls = calls + 1\nnext = calls\nend\n";
    let include = "include &\n'k.inc'\n!$acc serial copyout(y)\ny = x/2\n!$acc end serial\nend\n";
    let project = Project::new(&[("a.f90", counter), ("b.f90", include), ("k.inc", "integer, parameter :: x = 3\n")]);
    assert_eq!(project.run("accx gfortran -fdec a.f90; ./a.out"), "2\n");
    assert_has(&project.expect(1, "accx gfortran -fdec b.f90").1, "an `include` that accx cannot follow");
}

#[test]
fn a_sanitizer_that_the_target_lacks_is_reported() {
    let project = Project::new(&[("main.c", C_PROGRAM)]);
    let messages = project.expect(0, "accx --target cuda --sanitize=bounds,race,stale check main.c").1;
    assert_has(&messages, "the cuda target has no `race` or `stale` sanitizer");
    for options in ["--target cpu --sanitize=race", "--target cuda --sanitize=bounds"] {
        assert!(!project.expect(0, &format!("accx {options} check main.c")).1.contains("ignored-sanitizer"));
    }
}
