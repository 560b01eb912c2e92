//! Input past the limits in docs/cli.md is refused by name.

use crate::support::{Project, assert_has};

fn fortran(body: &str) -> String {
    format!("real a(9)\n!$acc kernels\ndo i = 1, 9\n{body}\nend do\n!$acc end kernels\nend\n")
}

fn c(before: &str, body: &str) -> String {
    format!(
        "{before}\nint a[9999];\nvoid f(void) {{\n#pragma acc kernels\nfor (int i = 0; i < 2; i++) {{\n{body}\n}}\n}}\n"
    )
}

fn numbered(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

#[test]
fn oversize_input_is_refused() {
    let nest = numbered(32, |k| format!("do j{k} = 1, 2\n")) + "a(i) = 1\n" + &"end do\n".repeat(32);
    let routines = numbered(2001, |k| format!("void g{k}(void) {{}}\n"));
    let cases = [
        ("nest.f90", fortran(&nest), "loops are nested more than 32 deep"),
        ("nest.c", c("", &("while (a[i]) ".repeat(32) + ";")), "loops are nested more than 32 deep"),
        ("deep.c", c("", &("{".repeat(300) + &"}".repeat(300))), "nested too deeply"),
        ("region.c", c("", &"i = 1;\n".repeat(20_001)), "more than 20000 statements"),
        ("routines.c", c(&routines, &numbered(2001, |k| format!("g{k}();\n"))), "more than 2000 routines"),
        ("function.c", c("", &"a[i] = 1;\n".repeat(220_000)), "larger than 2 MB"),
        ("statements.f90", "i=1\n".repeat(300_001) + &fortran(""), "more than 300000 statements"),
        ("statement.f90", fortran(&format!("i = 1{}", "+1".repeat(500_000))), "more than 1000000 characters"),
        ("directive.f90", format!("!$acc wait(1{})\nend\n", ",1".repeat(15_000)), "more than 30000 characters"),
        ("itself.f90", "include 'itself.f90'\nend\n".into(), "nested more than 64 deep"),
    ];
    for (name, text, reason) in cases {
        let (_, errors) = Project::new(&[(name, &text)]).expect(1, &format!("accx check {name}"));
        assert_has(&errors, "error[limit-exceeded]");
        assert_has(&errors, reason);
    }
}

#[test]
fn a_preprocessor_that_would_never_end_is_stopped() {
    let macros = numbered(40, |k| format!("#define m{} m{k} m{k}\n", k + 1));
    let project = Project::new(&[("doubling.F90", &(macros + "m40\n"))]);
    assert_has(&project.expect(1, "accx check doubling.F90").1, "error[limit-exceeded]");
}

#[test]
fn a_loop_with_too_many_references_stays_sequential() {
    let project = Project::new(&[("wide.c", &c("", &numbered(500, |k| format!("a[500 * i + {k}] = 1;\n"))))]);
    assert_has(&project.run("accx explain wide.c"), "too many array references to compare");
}
