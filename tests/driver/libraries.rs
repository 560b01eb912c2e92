//! Programs that call a library: MPI, cuBLAS, and the `openacc` module under the flags that real builds use.

use crate::support::{Project, assert_has, repository, tool};

#[test]
fn two_ranks_exchange_a_halo_on_a_device_each() {
    if tool(&["mpif90"]).is_none() {
        return;
    }
    let project = Project::example("halo");
    // Open MPI's own settings: allow a container's root user, more ranks than cores, and shared memory alone.
    let mpirun = "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun --oversubscribe \
                  --mca pml ob1 --mca btl self,vader -n 2";
    for (flag, sends_through_host) in [("", true), ("-DDEVICE_MPI", false)] {
        project.run(&format!("accx mpif90 -O2 {flag} halo.F90 -o halo"));
        let (output, log) = project.expect(0, &format!("ACCX_CPU_DEVICES=2 ACCX_NOTIFY=1 {mpirun} ./halo"));
        assert_eq!(output, "PASS\n");
        assert_has(&log, "(device 1, queue 1)");
        assert_eq!(log.contains("download `u(:,1)`"), sends_through_host, "{log}");
    }
}

/// As much of cuBLAS as the example needs. It can reach the cpu target's device memory, but has no stream to queue on.
const BLAS_ON_THE_HOST: &str = "\
#include <openacc.h>
typedef int cublasStatus_t, cublasHandle_t;
enum { CUBLAS_STATUS_SUCCESS, CUBLAS_OP_N };
#define cublasCreate(handle) (*(handle) = 0)
#define cublasSetStream(handle, stream) ((void)(stream), handle)
#define cublasDestroy(handle) (handle)
static int cublasDgemv(int handle, int op, int m, int n, const double *alpha, const double *a, int lda,
                       const double *x, int incx, const double *beta, double *y, int incy) {
  acc_wait_all();
  for (int i = 0; i < m; i++) {
    y[i] = 0;
    for (int j = 0; j < n; j++) y[i] += a[j * lda + i] * x[j];
  }
  return !acc_hostptr(y);
}
";

#[test]
fn a_library_is_given_the_device_copies() {
    let project = Project::example("cublas");
    project.write("cublas_v2.h", BLAS_ON_THE_HOST);
    project.passes("accx gcc -O2 -I. power_iteration.c -lm -o power_iteration && ./power_iteration");
}

#[test]
fn the_openacc_module_suits_a_strict_standard_and_wide_integers() {
    let source = std::fs::read_to_string(repository().join("testdata/cases/runtime/api_module.f90")).unwrap();
    let project = Project::new(&[("api.f90", &source)]);
    for flags in ["-std=f2008", "-fdefault-integer-8"] {
        project.passes(&format!("accx gfortran -O2 {flags} api.f90 -o api && ./api"));
    }
}
