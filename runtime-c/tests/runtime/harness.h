/* The runtime's tests play the part of generated code. They are one program, linked with either back end; the cuda one
 * then loads mock_cuda.c. With no argument it runs every test, and with one it runs the scenario of that name.
 */
#ifndef HARNESS_H
#define HARNESS_H
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "accx_launcher.h"
#include "openacc.h"

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
_Noreturn void check_failed(const char *file, int line, const char *condition);

/* A scenario ends in an error or prints a report, which tests/runtime.rs reads. */
#define TEST(name) REGISTER(name, false)
#define SCENARIO(name) REGISTER(name, true)
#define REGISTER(name, is_scenario)                                                                      \
  static void name(void);                                                                                \
  __attribute__((constructor)) static void register_##name(void) { add_test(#name, name, is_scenario); } \
  static void name(void)
void add_test(const char *name, void (*run)(void), bool is_scenario);

#define SITE(line, what)                                             \
  __extension__({                                                    \
    static const accx_site site = {"solver.c", line, "solve", what}; \
    &site;                                                           \
  })

enum { SYNC = acc_async_sync, COPY = ACCX_IN | ACCX_OUT };

accx_region *begin_at(const accx_site *site, int queue);
accx_region *begin(int queue);

/* Inputs in static storage that is reused in turn: `origin[lower:count]`, where a count of -1 is a bare pointer. */
const accx_input *ints(int *origin, accx_int lower, accx_int count);
const accx_input *object(const void *address, size_t bytes);
const accx_input *section(const void *origin, size_t element_bytes, int rank, const accx_dim *dims);

/* Queues `body`, which may touch only device memory. */
typedef struct {
  void *to, *from;
  int count, value;
} arguments;
void launch(accx_region *region, void (*body)(arguments), arguments given);
void launch_with(accx_region *region, unsigned lanes, void (*body)(arguments), arguments given);

/* Kernel bodies over ints: to[i] += value, and to[i] = from[i] + value. */
void add(arguments given);
void assign(arguments given);

/* `parallel loop async(queue) <action>(a[0:count])` with the body `a[i] += value`. */
void add_on_device(int queue, int *a, int count, int value, int action);

/* Reads the device's copy, and leaves its mapping as it is. */
int peek(int *host);

void fill(int *a, int count, int first);
bool counts_from(const int *a, int count, int first);
uint32_t next_random(uint64_t *state);

/* How often the mock driver's function has been called, or any if it is null. Zero on the cpu target. */
long driver_calls(const char *function);
extern const bool has_driver;

/* Sets what every timer of the mock driver reads. */
void set_timed_milliseconds(float each);

#endif
