//! Device code that was copied out of other files' modules is never stale after an incremental build.

use crate::support::{Project, assert_has, flang_and_clang, repository, tool};

/// Only `main` has a directive. It reaches `constants` through a private import and a re-export.
const CHAIN: [(&str, &str); 7] = [
    ("offset.inc", "integer, parameter :: offset = 100\n"),
    ("constants.f90", "module constants\ninteger, parameter :: factor = 1\ninclude 'offset.inc'\nend\n"),
    (
        "helpers.f90",
        "module helpers
           use constants
           private
           public twist
           type hidden
           contains
             procedure, nopass :: twist
           end type
         contains
           integer function twist(i)
             twist = factor*i + offset + 5
           end function
         end module\n",
    ),
    (
        "physics.f90",
        "module physics
           private
           public scaled
         contains
           integer function scaled(i)
             use helpers
             scaled = twist(i)
           end function
         end module\n",
    ),
    ("facade.f90", "module facade; use physics; end module\n"),
    (
        "main.f90",
        "use facade
         !$acc serial copyout(k)
         k = scaled(3)
         !$acc end serial
         print '(i0, 1x, i0)', scaled(3), k
         end\n",
    ),
    (
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.18)
         project(chain Fortran)
         include_directories(.)
         add_executable(main main.f90 facade.f90 physics.f90 helpers.f90 constants.f90)\n",
    ),
];

const MODULES: &str = "constants.f90 helpers.f90 physics.f90 facade.f90";

fn compilers() -> impl Iterator<Item = &'static str> {
    ["gfortran"].into_iter().chain(flang_and_clang().map(|(flang, _)| flang))
}

fn check_edits(project: &Project, build: &str) {
    assert_eq!(project.run(build), "108 108\n");
    for (file, old, new, printed) in [
        ("constants.f90", "factor = 1", "factor = 2", "111 111\n"),
        ("offset.inc", "100", "200", "211 211\n"),
        ("helpers.f90", "+ 5", "+ 6", "212 212\n"),
    ] {
        project.edit(file, old, new);
        assert_eq!(project.run(build), printed, "after editing {file}");
    }
}

#[test]
fn cmake_rebuilds_through_a_chain_of_modules() {
    let generators = ["Unix Makefiles"].into_iter().chain(tool(&["ninja"]).map(|_| "Ninja"));
    for generator in generators {
        for compiler in compilers() {
            let project = Project::new(&CHAIN);
            project.run(&format!("FC=$(accx config --wrapper {compiler}) cmake -B build -G '{generator}'"));
            check_edits(&project, "cmake --build build >&2; build/main");
        }
    }
}

#[test]
fn make_rebuilds_from_dependencies_on_module_files() {
    let project = Project::new(&CHAIN);
    project.write(
        "Makefile",
        "main: main.o facade.o physics.o helpers.o constants.o\n\taccx gfortran $^ -o $@\n\
         %.o: %.f90\n\taccx gfortran -std=f2003 -Wall -Werror -c $<\n\
         %.mod: %.o\n\t@:\n\
         constants.o: offset.inc\nhelpers.o: constants.mod\nphysics.o: helpers.mod\n\
         facade.o: physics.mod\nmain.o: facade.mod\n.SECONDARY:\n",
    );
    check_edits(&project, "make >&2; ./main");
}

#[test]
fn a_missed_dependency_stops_the_build() {
    for compiler in compilers() {
        let project = Project::new(&CHAIN);
        project.run(&format!("accx {compiler} -c {MODULES} main.f90"));

        project.edit("helpers.f90", "+ 5", "+ 6");
        let (_, errors) = project.expect(1, &format!("accx {compiler} -c {MODULES}; accx {compiler} *.o"));
        assert_has(&errors, "helpers");

        project.edit("constants.f90", "factor = 1", "factor = 2");
        let (_, errors) = project.expect(1, &format!("accx {compiler} -c constants.f90; accx {compiler} -c main.f90"));
        assert_has(&errors, "has changed since");
    }
}

#[test]
fn the_flags_of_a_module_are_part_of_its_version() {
    let project = Project::new(&CHAIN);
    project.run(&format!("accx gfortran -c {MODULES} main.f90"));
    let (_, errors) = project.expect(1, "accx gfortran -finit-local-zero -c helpers.f90; accx gfortran *.o");
    assert_has(&errors, "helpers");
}

#[test]
fn a_module_compiled_without_accx_is_tracked_by_its_module_file() {
    let project = Project::new(&CHAIN);
    project.run("gfortran -c constants.f90; accx gfortran -c helpers.f90 physics.f90 facade.f90 main.f90");
    project.edit("constants.f90", "factor = 1", "factor = 2");
    let (_, errors) = project.expect(1, "gfortran -c constants.f90; accx gfortran -c main.f90");
    assert_has(&errors, "`constants` has changed since `helpers` was compiled");
}

#[test]
fn a_translation_compiles_only_against_the_modules_that_it_read() {
    let project = Project::new(&CHAIN);
    let translate = format!("for file in {MODULES}; do accx translate $file -o .; done");
    let compile = |names| format!("for name in {names}; do gfortran $(accx config --fflags) -c $name.host.f90; done");
    let compile_all = compile("constants helpers physics facade main");
    project.run(&format!("{translate}; accx translate main.f90 -o .; {compile_all}"));

    project.edit("constants.f90", "factor = 1", "factor = 2");
    assert_has(&project.expect(1, &format!("{translate}; {compile_all}")).1, "accx_version_");

    // The old `.mod` files do not stand in the way of translating everything first.
    project.edit("constants.f90", "factor = 2", "factor = 3");
    project.run(&format!("{translate}; accx translate main.f90 -o .; {compile_all}"));
    let link = "c++ $(accx config --cuflags) -c main.kernels.cu; gfortran *.o $(accx config --libs); ./a.out";
    assert_eq!(project.run(link), "114 114\n");
}

#[test]
fn a_submodule_is_tied_to_the_parent_that_it_inlines() {
    let root = "module root\ninterface\nmodule subroutine run\nend\nend interface\nend\n";
    let parent = "submodule (root) parent\ncontains\ninteger function seven()\nseven = 7\nend function\nend\n";
    let child = "submodule (root:parent) child\ncontains\nmodule procedure run
                 !$acc serial copyout(k)\nk = seven()\n!$acc end serial\nprint '(i0)', k\nend procedure\nend\n";
    for compiler in compilers() {
        let main = "use root\ncall run\nend\n";
        let project = Project::new(&[("a.f90", root), ("b.f90", parent), ("c.f90", child), ("d.f90", main)]);
        let warnings = if compiler == "gfortran" { "-Wall -Werror" } else { "-Werror" };
        let build = format!("accx {compiler} {warnings} -c *.f90; accx {compiler} *.o; ./a.out");
        assert_eq!(project.expect(0, &build), ("7\n".into(), String::new()));

        project.edit("b.f90", "= 7", "= 8");
        assert_has(&project.expect(1, &format!("accx {compiler} -c b.f90; accx {compiler} *.o")).1, "parent");
    }
}

#[test]
fn edits_that_no_other_file_can_see_leave_the_module_file_alone() {
    let module = "module m\ncontains\nsubroutine s(k)\n!$acc serial\nk = 1\n!$acc end serial\nend subroutine\nend\n";
    let project = Project::new(&[("m.f90", module)]);
    project.run("accx gfortran -c m.f90; cp m.mod before");
    project.edit("m.f90", "k = 1", "k = 2");
    project.edit("m.f90", "contains", "! a comment\ncontains");
    project.run("accx gfortran -c m.f90; cmp m.mod before");
}

#[test]
fn a_summary_of_format_2_opens_whole() {
    let user = "use shapes\n!$acc serial copyout(k)\nk = perimeter(10_8)\n!$acc end serial\nprint '(i0)', k\nend\n";
    let project = Project::new(&[("user.f90", user)]);
    for name in ["shapes.accx", "shapes.host.f90"] {
        std::fs::copy(repository().join("testdata/summaries").join(name), project.path(name)).unwrap();
    }
    assert_has(&project.read("shapes.accx"), "\"format\":2");
    let build = "gfortran -fdefault-integer-8 -c shapes.host.f90; accx gfortran user.f90 shapes.host.o; ./a.out";
    assert_eq!(project.expect(0, build), ("48\n".into(), String::new()));
}
