//! Links: device code in archives, architectures, shared libraries, mixed compilers and profiling tools.

use crate::support::{C_PROGRAM, Project, assert_has, flang_and_clang, tool};

const SQUARE: &str = "#pragma acc routine seq\nint square(int x) { return x * x; }\n";

/// Only its device code calls `square`.
const FILL: &str = "\
#pragma acc routine seq bind(square)
static int twin(int x) { return x * x; }
#pragma acc routine seq
int square(int x);
void fill(int *a, int n) {
#pragma acc parallel loop copyout(a[0 : n])
  for (int i = 0; i < n; i++) a[i] = twin(i);
}
";

const CALLS_FILL: &str = "void fill(int *, int);\nint main(void) { int a[10]; fill(a, 10); return a[9] != 81; }\n";

#[test]
fn the_device_link_takes_what_the_linker_takes() {
    if tool(&["nvcc"]).is_none() {
        return;
    }
    let unused = FILL.replace("fill", "unused").replace("square", "nowhere");
    let project =
        Project::new(&[("square.c", SQUARE), ("fill.c", FILL), ("unused.c", &unused), ("main.c", CALLS_FILL)]);
    let on_cuda = |line: &str| format!("export ACCX_TARGET=cuda; {line}");
    project.run(&on_cuda("accx gcc -O2 -fPIC -c *.c; mkdir 'l (1)'; echo 'INPUT(libwork.a)' > libscript.so"));
    project.run("ar rcs libwork.a unused.o square.o fill.o; ar rcsT 'l (1)/libthin.a' unused.o square.o fill.o");

    let gold = tool(&["ld.gold"]).map(|_| "accx gcc -fuse-ld=gold main.o 'l (1)/libthin.a'");
    let links = [
        "accx gcc main.o -L'l (1)' -l:libthin.a",
        "LIBRARY_PATH=$PWD accx gcc main.o -lscript",
        "unset ACCX_GPU_ARCH; accx gcc main.o -Wl,-L,.,--start-group,-lwork,--end-group",
    ];
    for link in links.into_iter().chain(gold) {
        assert_eq!(project.expect(0, &on_cuda(&format!("rm -f a.out; {link}"))).1, "");
        assert_has(&project.run("nm a.out | grep ' [Tt] __cudaRegisterLinkedBinary'"), "square");
    }

    let (_, errors) = project.expect(1, &on_cuda("accx --gpu-arch=75 gcc main.o libwork.a -o old"));
    assert_has(&errors, "was compiled for sm_80, but this link is for sm_75");
    assert!(!project.path("old").exists());

    project.run(&on_cuda("accx gcc -O2 -fPIC -c fill.c -o again.o; cmp fill.o again.o"));
}

const PUT: &str = "void put(double *a, int n) {\n#pragma acc enter data copyin(a[0 : n])\n}\n";

const USE: &str = "\
double use(double *a, int n) {
  double sum = 0;
#pragma acc parallel loop present(a[0 : n]) reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += a[i];
  return sum;
}
";

const OPENS_PLUGINS: &str = "\
#include <dlfcn.h>
#include <stdio.h>
void put(double *, int);
int main(void) {
  double a[4] = {1, 2, 3, 4};
#ifdef _OPENACC
  put(a, 4);
#else
  void *first = dlopen(\"./libput.so\", RTLD_LAZY | RTLD_LOCAL);
  ((void (*)(double *, int))dlsym(first, \"put\"))(a, 4);
  dlclose(first);
#endif
  void *second = dlopen(\"./libuse.so\", RTLD_LAZY | RTLD_LOCAL);
  puts(((double (*)(double *, int))dlsym(second, \"use\"))(a, 4) == 10 ? \"PASS\" : \"FAIL\");
}
";

#[test]
fn libraries_opened_locally_share_one_present_table() {
    let project = Project::new(&[("put.c", PUT), ("use.c", USE), ("main.c", OPENS_PLUGINS)]);
    project.run("accx gcc -fPIC -c put.c use.c; gcc main.c -ldl -o plain; accx gcc main.c put.o -o own");
    for flags in ["", "-Wl,-Bsymbolic-functions"] {
        project.run(&format!("for n in put use; do accx gcc -shared {flags} $n.o -o lib$n.so; done"));
        project.passes("./plain");
        project.passes("./own");
    }

    // The copies cannot act as one if they differ.
    project.run("sed -i 's/cpu-[0-9a-f]\\{16\\}/cpu-0000000000000000/' libuse.so");
    assert_has(&project.expect(1, "./plain").1, "different versions of accx");
}

const SCALE: &str = "\
subroutine scale(a) bind(c)
  integer :: a(4), i
  !$acc parallel loop copy(a)
  do i = 1, 4
    a(i) = 2*a(i)
  end do
end subroutine
";

#[test]
fn a_c_compiler_links_fortran_objects() {
    let main = "void scale(int *);\nint main(void) { int a[4] = {1, 2, 3, 4}; scale(a); return a[3] != 8; }\n";
    let project = Project::new(&[("scale.f90", SCALE), ("main.c", main)]);
    project.run("accx gfortran -c scale.f90; accx gcc main.c scale.o -l:libgfortran.so; ./a.out");
    if let Some((flang, _)) = flang_and_clang() {
        let libraries =
            format!("$({flang} -### scale.o 2>&1 | tr -d '\"' | tr ' ' '\\n' | grep -E '^-(L|lFortran|lflang)')");
        project.run(&format!("accx {flang} -c scale.f90; FC=gfortran accx gcc main.c scale.o {libraries}; ./a.out"));
    }
}

const TOOL: &str = "\
#include <acc_prof.h>
#include <stdio.h>
static void say(acc_prof_info *general, acc_event_info *event, acc_api_info *api) {
  if (general->event_type == acc_ev_runtime_shutdown) puts(\"shutdown\");
  else if (general->event_type != acc_ev_error) printf(\"launch at %d\\n\", general->line_no);
  else if (event->error_event.error_code == acc_error_not_present) puts(event->error_event.error_message);
}
void acc_register_library(acc_prof_reg add, acc_prof_reg remove, acc_prof_lookup_func lookup) {
  add(acc_ev_enqueue_launch_start, say, acc_reg);
  add(acc_ev_error, say, acc_reg);
  add(acc_ev_runtime_shutdown, say, acc_reg);
}
";

#[test]
fn a_profiling_tool_is_loaded_in_each_way() {
    let absent = "int main(void) {\n  int a[4];\n#pragma acc update self(a)\n}\n";
    let project = Project::new(&[("main.c", C_PROGRAM), ("tool.c", TOOL), ("absent.c", absent)]);
    project.run("accx gcc -fPIC -c main.c tool.c; gcc -shared tool.o -o tool.so; ar rcs tool.a tool.o");
    assert_eq!(project.run("accx gcc main.o; ./a.out"), "PASS\n");
    for run in [
        "ACC_PROFLIB=./tool.so ./a.out",
        "LD_PRELOAD=./tool.so ./a.out",
        "accx gcc main.o tool.a -o static; ./static",
        "accx gcc main.o ./tool.so -o dynamic; ./dynamic",
    ] {
        assert_eq!(project.run(run), "launch at 5\nPASS\nshutdown\n", "{run}");
    }
    assert_has(&project.expect(1, "ACC_PROFLIB='./tool.so;./none.so' ./a.out").1, "none.so");
    let (output, _) = project.expect(1, "accx gcc absent.c tool.o; ./a.out");
    assert_eq!(output, "`a` is not present on the device\nshutdown\n");
}

#[test]
fn a_link_that_may_hide_a_wait_through_cuda_says_so() {
    if tool(&["nvcc"]).is_none() {
        return;
    }
    let project = Project::new(&[
        ("plain.c", "void finish(void) {}\n"),
        ("imports.c", "int cuCtxSynchronize(void);\nvoid finish(void) { cuCtxSynchronize(); }\n"),
        ("kernel.cu", "__global__ void nothing() {}\nextern \"C\" void finish() { nothing<<<1, 1>>>(); }\n"),
        ("opens.c", "#include <dlfcn.h>\nvoid finish(void) { dlopen(\"libm.so.6\", RTLD_NOW); }\n"),
        ("main.c", "void finish(void);\nint main(void) {\n#pragma acc wait\n  finish();\n}\n"),
    ]);
    project.run("nvcc -Xcompiler -fPIC -c kernel.cu; gcc -fPIC -c plain.c imports.c opens.c");
    project.run("for name in plain imports; do gcc -shared $name.o -o lib$name.so; done");
    project.run("nvcc -shared -L\"$(dirname \"$(command -v nvcc)\")/../lib\" kernel.o -o libkernel.so");
    let may_wait = |input: &str| {
        let link = format!("ACCX_TARGET=cuda accx gcc main.c {input} -Wl,--allow-shlib-undefined");
        project.run(&format!("{link}; nm a.out")).contains("A accx_program_waits_through_cuda")
    };
    assert_eq!(
        ["./libplain.so", "./libimports.so", "./libkernel.so", "opens.o"].map(may_wait),
        [false, true, true, true]
    );
}
