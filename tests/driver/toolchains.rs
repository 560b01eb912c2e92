//! Compilers that are too old, configure scripts, ccache, and what a build leaves in its objects and its cache.

use crate::support::{C_PROGRAM, FORTRAN_PROGRAM, Project, assert_has, tool};

/// Writes a script that runs `real`, but answers `question` with `answer`.
fn impostor(project: &Project, name: &str, real: &str, question: &str, answer: &str) {
    project.write(name, &format!("#!/bin/sh\n[ \"$1\" != {question} ] || exec echo '{answer}'\nexec {real} \"$@\"\n"));
    project.run(&format!("chmod +x {name}"));
}

/// Writes a script `gfortran-MAJOR` that gives that version, and rejects the options that version 9 lacks.
fn pose_as_gfortran(project: &Project, major: u32) {
    let lacking = if major == 9 { "*-fallow-*) exit 1;;" } else { "" };
    let cases = format!("case \"$*\" in *-dumpversion*) exec echo {major}.5.0;; {lacking} esac");
    project.write(&format!("gfortran-{major}"), &format!("#!/bin/sh\n{cases}\nexec gfortran \"$@\"\n"));
    project.run(&format!("chmod +x gfortran-{major}"));
}

#[test]
fn an_old_tool_is_told_the_minimum() {
    let project = Project::new(&[("main.f90", FORTRAN_PROGRAM), ("main.c", C_PROGRAM)]);
    impostor(&project, "old-gfortran", "gfortran", "-dumpversion", "8.5.0");
    impostor(&project, "old-gcc", "gcc", "-dumpversion", "8");
    impostor(&project, "nvcc", "false", "--version", "Cuda compilation tools, release 11.8, V11.8.89");
    assert_has(
        &project.expect(1, "accx ./old-gfortran -c main.f90").1,
        "is gfortran 8.5.0, and accx needs gfortran 9 or",
    );
    assert_has(&project.expect(0, "accx ./old-gcc -c main.c").1, "needs gcc 9 or later");
    assert_has(&project.expect(1, "ACCX_NVCC=./nvcc accx --target cuda gcc -c main.c").1, "needs CUDA 12 or later");

    let report = project.run("FC=./old-gfortran ACCX_NVCC=./nvcc accx doctor");
    assert_has(&report, "failed   Fortran");
    assert_has(&report, "ok       C ");
    assert_has(&report, "needs gfortran 9 or later");
    assert!(!report.contains("ready"), "{report}");
}

#[test]
fn with_no_gpu_the_default_architectures_start_at_the_oldest_common_card() {
    let project = Project::new(&[]);
    impostor(&project, "nvidia-smi", "false", "--version", "");
    let flags = "unset ACCX_GPU_ARCH; PATH=$PWD:$PATH accx --target cuda config --cuflags";
    for (listed, first) in [("sm_60\nsm_70\nsm_75\nsm_80", "-code=sm_70,"), ("sm_75\nsm_80", "-code=sm_75,")] {
        impostor(&project, "nvcc", "false", "--list-gpu-code", listed);
        assert_has(&project.run(&format!("export ACCX_NVCC=./nvcc; {flags}")), first);
    }
}

#[test]
fn autoconf_finds_the_suffix_of_module_files() {
    if tool(&["autoconf"]).is_some() {
        let script = "AC_INIT([extension], [1])\nAC_PROG_FC\nAC_FC_MODULE_EXTENSION\necho \"suffix: $FC_MODEXT.\"\n";
        let project = Project::new(&[("configure.ac", script)]);
        assert_has(&project.run("autoconf; ./configure FC='accx gfortran'"), "suffix: mod.");
    }
}

#[test]
fn objects_are_the_same_from_run_to_run_and_name_only_lines_that_exist() {
    let project = Project::new(&[("main.f90", FORTRAN_PROGRAM), ("main.c", C_PROGRAM)]);
    for (compiler, source) in [("gfortran", "main.f90"), ("gcc", "main.c")] {
        let compile = format!("accx {compiler} -g -c {source}");
        project.run(&format!("{compile} -o first.o; {compile} -o second.o; cmp first.o second.o"));

        let table = project.run("objdump --dwarf=decodedline first.o");
        let rows = table.lines().filter_map(|row| row.strip_prefix(source)?.split_whitespace().next()?.parse().ok());
        assert_eq!(rows.max(), Some(project.read(source).lines().count()), "{source}");
    }
}

#[test]
fn ccache_keeps_the_kernels_of_an_enabled_target() {
    if tool(&["ccache"]).is_none() {
        return;
    }
    let lists = "cmake_minimum_required(VERSION 3.18)\nproject(p C)\nadd_executable(main main.c)\n\
                 find_package(accx REQUIRED)\naccx_enable(main)\n";
    let project = Project::new(&[("main.c", C_PROGRAM), ("CMakeLists.txt", lists)]);
    let cached = |line: &str| format!("export CCACHE_DIR=$PWD/ccache; {line}");
    project.run(&cached("cmake -B build -Daccx_DIR=$(accx config --cmake-dir) -DCMAKE_C_COMPILER_LAUNCHER=ccache"));
    project.passes(&cached("cmake --build build; ccache -z; cmake --build build --clean-first; build/main"));
    let statistics = project.run(&cached("ccache --print-stats"));
    assert_has(&statistics, "\ncache_miss\t0");
    assert!(!statistics.contains("\ndirect_cache_hit\t0") || !statistics.contains("\npreprocessed_cache_hit\t0"));
}

#[test]
fn a_cache_that_cannot_be_written_gives_way_to_the_next() {
    // Permissions do not stop root, but nobody can make a directory below a file.
    let project = Project::new(&[("main.c", C_PROGRAM), ("file", "")]);
    let flags = project.run("umask 022; ACCX_CACHE_DIR=file/cache XDG_CACHE_HOME=$PWD/next accx config --cflags");
    assert_has(&flags, "/next/accx/runtime-");
    assert_eq!(project.run("find next ! -perm -044"), "", "other users cannot read the cache");
}

#[test]
fn gfortran_9_is_refused_a_descriptor_that_it_cannot_read() {
    let source = |attribute: &str| {
        format!("subroutine s(a) bind(c)\nreal, {attribute} :: a(:)\n!$acc kernels\na(:) = 0\n!$acc end kernels\nend\n")
    };
    let project = Project::new(&[]);
    pose_as_gfortran(&project, 9);
    for attribute in ["allocatable", "pointer"] {
        project.write("a.f90", &source(attribute));
        let messages = project.expect(1, "accx ./gfortran-9 -c a.f90").1;
        assert_has(&messages, "old-tool");
        assert_has(&messages, "a.f90:4");
    }
    project.run("accx gfortran -c a.f90");
    project.write("a.f90", &source("target"));
    project.run("accx ./gfortran-9 -c a.f90");
}

#[test]
fn gfortran_9_takes_nvidias_options_but_not_its_library_modules() {
    let project = Project::new(&[("main.f90", FORTRAN_PROGRAM), ("a.f90", "program a\nuse cudafor\nend\n")]);
    pose_as_gfortran(&project, 9);
    project.passes("accx ./gfortran-9 -acc -cuda main.f90; ./a.out");
    let messages = project.expect(1, "accx ./gfortran-9 -cuda -c a.f90").1;
    assert_has(&messages, "old-tool");
    assert_has(&messages, "a.f90:2");
}

#[test]
fn gfortran_11_is_refused_a_c_pointer_that_it_cannot_describe() {
    let source = |statement: &str| {
        let declarations =
            "type cell\ntype(c_ptr) :: p\nend type\ntype(cell) :: cells(4)\ntype(c_ptr) :: p\nreal :: a(4)";
        format!("use iso_c_binding\nuse openacc\n{declarations}\n{statement}\nend\n")
    };
    let project = Project::new(&[]);
    pose_as_gfortran(&project, 11);
    pose_as_gfortran(&project, 12);
    for statement in ["call acc_copyin(p)", "!$acc update device(cells%p)"] {
        project.write("a.f90", &source(statement));
        assert_has(&project.expect(1, "accx ./gfortran-11 -c a.f90").1, "a.f90:9");
        project.run("accx ./gfortran-12 -c a.f90");
    }

    let by_value = "call acc_map_data(a, p, 16)\ncall acc_memcpy_to_device(p, a, 16)\n\
                    call acc_memcpy_from_device(data_dev_src=p, data_host_dest=a, bytes=16)";
    project.write("a.f90", &source(by_value));
    project.run("accx ./gfortran-11 -c a.f90");
}
