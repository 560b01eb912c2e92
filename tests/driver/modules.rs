//! Fortran modules that device code takes names from: libraries with no source, and summaries that are unfit.

use crate::support::{Project, assert_has, flang_and_clang};

const LIBRARY: &str = "\
module library
  integer, parameter :: wp = kind(1d0), table(2, 2) = reshape([1, -2, 3, 4], [2, 2])
  complex(wp), parameter :: root = (1, -2)
  type :: cell
    integer :: weight = 3
    real, allocatable :: values(:)
  end type
  type(cell) :: shared
  real(wp), allocatable :: field(:)
end module
";

const USER: &str = "\
use library
real(wp) :: r(4)
allocate (field(0:3), shared%values(4))
field = 0.1d0
shared%values = 5
!$acc parallel loop
do i = 1, 4
  r(i) = field(i - 1) + table(2, 1) + aimag(root) + shared%values(i)*shared%weight
end do
if (all(abs(r - 11.1d0) < 1d-14)) print '(a)', 'PASS'
end
";

fn project() -> Project {
    Project::new(&[("library.f90", LIBRARY), ("user.f90", USER)])
}

#[test]
fn the_compiler_is_asked_about_a_module_that_has_no_summary() {
    for compiler in ["gfortran"].into_iter().chain(flang_and_clang().map(|(flang, _)| flang)) {
        project().passes(&format!("{compiler} -c library.f90; accx {compiler} user.f90 library.o -o user; ./user"));
    }
}

#[test]
fn a_missing_module_matters_only_to_device_code_that_may_need_it() {
    let project = project();
    assert_has(&project.expect(1, "accx check user.f90").1, "module `library` has no summary");
    project.write("aside.f90", "use library\ninteger :: k\n!$acc serial\nk = 1\n!$acc end serial\nend\n");
    project.run("accx check aside.f90");
}

#[test]
fn a_damaged_or_outdated_summary_is_refused_until_it_is_written_again() {
    let project = project();
    for (old, new, fault) in [
        ("weight = 3", "weight = 4", "is damaged"),
        ("\"real\":4", "\"real\":8", "is damaged"),
        ("\"format\":", "\"format\":9", "another version"),
    ] {
        project.run("accx gfortran -c library.f90");
        project.edit("library.accx", old, new);
        assert_has(&project.expect(1, "accx gfortran -c user.f90").1, fault);
    }
    project.passes("accx gfortran library.f90 user.f90 -o user; ./user");
}

#[test]
fn a_summary_is_refused_once_its_module_is_compiled_without_accx() {
    for compiler in ["gfortran"].into_iter().chain(flang_and_clang().map(|(flang, _)| flang)) {
        let project = project();
        project.run(&format!("accx {compiler} -c library.f90; accx {compiler} -c user.f90"));
        project.edit("library.f90", "[1, -2,", "[1, -7,");
        let (_, errors) = project.expect(1, &format!("{compiler} -c library.f90; accx {compiler} -c user.f90"));
        assert_has(&errors, "library.accx is outdated");
    }
}

#[test]
fn a_damaged_summary_stops_a_file_whose_allocations_it_may_govern() {
    let project = project();
    project.write("setup.f90", "subroutine setup\nuse library\nallocate (field(4))\nend\n");
    project.run("accx gfortran -c library.f90; truncate -s 200 library.accx");
    assert_has(&project.expect(1, "accx gfortran -c setup.f90").1, "library.accx is damaged");
}
