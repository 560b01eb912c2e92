//! The bundled multi-file example under each build system, and what each edit to it rebuilds.

use crate::support::{Project, assert_has, flang_and_clang, tool};

const UNITS: [&str; 5] = ["cell", "energy", "main", "material", "solver"];

/// Runs `build`, and gives the sources whose objects it wrote.
fn rebuilt(project: &Project, build: &str) -> Vec<&'static str> {
    let before = project.files();
    project.run(build);
    let written: Vec<_> = project.files().into_iter().filter(|(name, time)| before.get(name) != Some(time)).collect();
    let has_object = |unit: &&str| {
        let mut names = written.iter().filter_map(|(path, _)| path.rsplit('/').next());
        names.any(|name| name.starts_with(&format!("{unit}.")) && name.ends_with(".o"))
    };
    UNITS.into_iter().filter(has_object).collect()
}

fn check_incremental_builds(configure: &str, build: &str, program: &str) {
    let project = Project::example("heat");
    project.run(configure);
    assert_eq!(rebuilt(&project, build), UNITS);
    assert_eq!(project.run(program), "peak 0.1926, energy 2.0000\nPASS\n");
    assert!(rebuilt(&project, build).is_empty());

    project.edit("src/energy.h", "2.0", "3.0");
    assert_eq!(rebuilt(&project, build), ["cell", "energy"]);
    assert_has(&project.run(program), "energy 3.0000");

    project.edit("src/sizes.inc", "steps = 20", "steps = 1");
    assert_eq!(rebuilt(&project, build), ["main"]);
    assert_has(&project.run(program), "peak 0.7500");

    // Whether `main` is rebuilt too is the build system's choice.
    let without_main = |units: Vec<&'static str>| units.into_iter().filter(|unit| *unit != "main").collect::<Vec<_>>();
    project.edit("src/backend.h", "present", "copy");
    assert_eq!(without_main(rebuilt(&project, build)), ["solver"]);

    project.edit("src/material.f90", "0.1d0", "0.2d0");
    assert_eq!(without_main(rebuilt(&project, build)), ["material", "solver"]);
    assert_has(&project.run(program), "peak 0.5500");
    assert!(rebuilt(&project, build).is_empty());
}

fn check_cmake(environment: &str, generator: &str) {
    let configure = format!("{environment} cmake -B build -G '{generator}' -Daccx_DIR=\"$(accx config --cmake-dir)\"");
    check_incremental_builds(&configure, "unset ACCX_TARGET; cmake --build build -j 2", "build/heat");
}

#[test]
fn make_with_the_wrapper() {
    check_incremental_builds(":", "make -j 4 FC='accx gfortran' CC='accx gcc'", "./heat");
}

#[test]
fn make_with_a_translation_step() {
    check_incremental_builds(":", "make -j 4 -f translate.mk", "./heat");
}

#[test]
fn cmake_package_under_make() {
    check_cmake("FC=gfortran", "Unix Makefiles");
}

#[test]
fn cmake_package_under_ninja() {
    if tool(&["ninja"]).is_some() {
        check_cmake("FC=gfortran", "Ninja");
    }
}

#[test]
fn cmake_package_with_flang_and_clang() {
    if let Some((flang, clang)) = flang_and_clang() {
        check_cmake(&format!("FC={flang} CC={clang}"), "Unix Makefiles");
    }
}

#[test]
fn cmake_with_the_wrapper_as_its_compiler() {
    if tool(&["ninja"]).is_some() {
        let project = Project::example("heat");
        project.edit(
            "CMakeLists.txt",
            "find_package(accx REQUIRED)\naccx_enable(physics heat)",
            "find_package(OpenACC REQUIRED)",
        );
        assert_eq!(project.expect(0, "FC='accx gfortran' CC='accx gcc' cmake -B build -G Ninja").1, "");
        project.passes("cmake --build build; build/heat");
        assert_has(&project.expect(0, "ACCX_NOTIFY=1 build/heat").1, "solver.F90:");
    }
}

#[test]
fn a_stale_inlined_routine_does_not_link() {
    let project = Project::example("heat");
    project.run("make FC='accx gfortran' CC='accx gcc'");
    project.edit("src/material.f90", "0.1d0", "0.2d0");
    let (_, errors) = project.expect(1, "accx gfortran -c src/material.f90; accx gfortran *.o -o heat");
    assert_has(&errors, "material");
}

#[test]
fn device_code_is_linked_across_files_and_archives() {
    if tool(&["nvcc"]).is_some() {
        for build in ["make -j 2 FC='accx gfortran' CC='accx gcc'", "make -j 2 -f translate.mk"] {
            Project::example("heat").run(&format!("ACCX_TARGET=cuda {build}"));
        }
    }
}
