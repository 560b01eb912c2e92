/* Data actions, sections, attached pointers and the addresses that kernels get. */
#include "harness.h"

enum { N = 100 };

static void update(const accx_input *data, int direction, int queue) {
  accx_region *region = begin(queue);
  accx_update(region, "a", data, direction);
  accx_end(region);
}

static accx_window locate(const accx_input *variable, int flags) {
  accx_region *region = begin(SYNC);
  accx_window window = accx_locate(region, "a", variable, NULL, flags);
  accx_end(region);
  return window;
}

static void open_data(const accx_input *data, int action) {
  accx_region *region = begin_at(SITE(3, "data"), SYNC);
  accx_map(region, "a", data, action);
  accx_hold(region);
}

TEST(clauses_of_one_directive_add_up) {
  int a[N];
  for (int first = 0; first < 2; first++) {
    fill(a, N, 0);
    accx_region *region = begin(SYNC);
    accx_map(region, "a", ints(a, 0, N), first ? ACCX_IN : ACCX_OUT);
    accx_map(region, "b", ints(a, 0, N), first ? ACCX_OUT : ACCX_IN);
    launch(region, add, (arguments){accx_locate(region, "a", ints(a, 0, N), NULL, ACCX_WRITES).base, NULL, N, 5});
    accx_end(region);
    CHECK(counts_from(a, N, 5) && !acc_is_present(a, 1));
  }
}

TEST(overlapping_clauses_share_a_mapping) {
  int a[N];
  fill(a, N, 0);
  accx_region *region = begin(SYNC);
  accx_map(region, "a", ints(a, 0, 30), ACCX_IN);
  accx_map(region, "a", ints(a, 70, 30), COPY);
  accx_map(region, "a", ints(a, 20, 60), ACCX_IN);
  launch(region, add, (arguments){accx_locate(region, "a", ints(a, 0, N), NULL, ACCX_WRITES).base, NULL, N, 5});
  accx_end(region);
  CHECK(counts_from(a, 70, 0) && counts_from(a + 70, 30, 75) && !acc_is_present(a + 50, 1));
}

TEST(zero_clears_and_create_does_not) {
  int a[N] = {7};
  open_data(ints(a, 0, N), ACCX_ZERO);
  CHECK(peek(a) == 0 && peek(a + N - 1) == 0);
  accx_data_end();
  open_data(ints(a, 0, N), 0);
  CHECK(has_driver || peek(a) == -1);
  accx_data_end();
}

/* Random sections of a 4-D array, with steps of either sign, against element-by-element copies. */
TEST(strided_sections_move_only_their_elements) {
  enum { RANK = 4, SIDE = 6, ALL = SIDE * SIDE * SIDE * SIDE };
  static int a[ALL], expected[ALL];
  uint64_t seed = 1;
  for (int round = 0; round < 200; round++) {
    accx_dim dims[RANK];
    int *first = a, elements = 1;
    for (int d = 0, stride = 1; d < RANK; d++, stride *= SIDE) {
      bool is_whole = next_random(&seed) % 3 == 0;
      int step = is_whole ? 1 : 1 + next_random(&seed) % 3, start = is_whole ? 0 : next_random(&seed) % SIDE;
      int most = (SIDE - 1 - start) / step + 1, count = is_whole ? SIDE : 1 + (int)(next_random(&seed) % most);
      if (next_random(&seed) % 4 == 0) start += (count - 1) * step, step = -step;
      first += start * stride, elements *= count;
      dims[d] = (accx_dim){0, count, step * stride * (accx_int)sizeof(int), 0};
    }
    fill(expected, ALL, 0);
    for (int i = 0; i < elements; i++) {
      ptrdiff_t at = first - a;
      for (int d = 0, rest = i; d < RANK; rest /= dims[d++].extent) at += rest % dims[d].extent * dims[d].stride / 4;
      expected[at] += ALL;
    }

    int queue = round % 2 ? SYNC : 1;
    fill(a, ALL, 0);
    acc_copyin(a, sizeof a);
    fill(a, ALL, ALL);
    update(section(first, sizeof(int), RANK, dims), ACCX_IN, queue);
    acc_wait(queue);
    acc_copyout(a, sizeof a);
    CHECK(!memcmp(a, expected, sizeof a));

    fill(a, ALL, ALL);
    acc_copyin(a, sizeof a);
    fill(a, ALL, 0);
    update(section(first, sizeof(int), RANK, dims), ACCX_OUT, queue);
    acc_wait(queue);
    acc_delete(a, sizeof a);
    CHECK(!memcmp(a, expected, sizeof a));
  }
}

TEST(a_face_of_a_cube_is_one_transfer) {
  static int cube[10][10][10];
  acc_create(cube, sizeof cube);
  long before = driver_calls(NULL);
  update(section(cube, sizeof(int), 3, (accx_dim[]){{0, 1, 4, 0}, {1, 8, 40, 0}, {1, 8, 400, 0}}), ACCX_IN, SYNC);
  CHECK(driver_calls(NULL) - before == 2 * has_driver);
  CHECK(peek(&cube[8][8][0]) == 0);
}

TEST(large_transfers_keep_every_byte) {
  enum { LARGE = 5 * 1000 * 1000 + 3 };
  int *a = malloc(LARGE * sizeof *a);
  fill(a, LARGE, 0);
  add_on_device(SYNC, a, LARGE, 1, COPY);
  add_on_device(1, a, LARGE, 2, COPY);
  add_on_device(1, a, LARGE, 4, COPY);
  acc_wait(1);
  CHECK(counts_from(a, LARGE, 7));

  acc_copyin(a, LARGE * sizeof *a);
  fill(a, LARGE, 0);
  update(section(a, 4000, 1, &(accx_dim){0, 2400, 8000, 0}), ACCX_OUT, 1);
  acc_wait(1);
  for (int row = 0; row < 4800; row++) CHECK(counts_from(a + 1000 * row, 1000, 1000 * row + (row % 2 ? 0 : 7)));
  free(a);
}

TEST(empty_and_absent_data_is_skipped) {
  int a[N] = {0};
  accx_region *region = begin(SYNC);
  accx_map(region, "a", ints(a, 5, 0), ACCX_PRESENT);
  accx_map(region, "absent", ints(NULL, 0, N), COPY);
  accx_update(region, "a", ints(a, 0, N), ACCX_IN | ACCX_IF_PRESENT);
  CHECK(accx_locate(region, "a", ints(a, 0, -1), ints(a, 5, 0), 0).base == (char *)a);
  CHECK(accx_locate(region, "absent", ints(NULL, 0, N), NULL, 0).base == NULL);
  CHECK(accx_locate(region, "a", ints(a, 0, N), NULL, ACCX_OPTIONAL).base == (char *)a);
  accx_end(region);
  CHECK(!acc_is_present(a + 5, 0));
}

TEST(a_variable_is_found_through_its_sections) {
  int a[N];
  open_data(ints(a, 10, 5), 0);
  open_data(ints(a, 40, 5), 0);
  char *inner = acc_deviceptr(a + 40), *outer = acc_deviceptr(a + 10);
  CHECK(locate(ints(a, 0, -1), ACCX_ENCLOSED).begin == inner);
  CHECK(locate(ints(a, 0, N), ACCX_ENCLOSED).end == inner + 5 * sizeof(int));
  CHECK(locate(ints(a + 45, 0, -1), ACCX_OPTIONAL).base == inner + 5 * sizeof(int));
  accx_data_end();
  CHECK((uintptr_t)locate(ints(a, 0, -1), 0).base == (uintptr_t)outer - 10 * sizeof(int));
  CHECK(locate(ints(a, 0, N), 0).begin == outer);

  /* An implicit action joins the part that is present with the rest, until its region ends. */
  accx_region *region = begin(SYNC);
  accx_map(region, "a", ints(a, 0, N), ACCX_IN | ACCX_IMPLICIT);
  accx_window window = accx_locate(region, "a", ints(a, 0, N), NULL, 0);
  CHECK(window.base == window.begin && window.end == window.begin + sizeof a);
  accx_end(region);
  CHECK(!acc_is_present(a, 1) && acc_deviceptr(a + 10) == outer);
  accx_data_end();

  /* An assumed-size array, and a Fortran section of it. */
  open_data(ints(a + 20, 0, 5), 0);
  CHECK(locate(ints(a, 0, -1), ACCX_ENCLOSED).begin == acc_deviceptr(a + 20));
  accx_data_end();
}

TEST(device_addresses_need_no_mapping) {
  int a[N], *raw = acc_malloc(sizeof a);
  fill(a, N, 0);
  acc_memcpy_to_device(raw, a, sizeof a);
  add_on_device(SYNC, raw, N, 1, ACCX_PRESENT);
  add_on_device(SYNC, raw, N, 2, COPY | ACCX_IMPLICIT);
  CHECK(locate(ints(raw + 1, 0, -1), 0).end == (char *)(raw + N));
  CHECK(!accx_is_host_address(raw) && accx_is_host_address(a) && !accx_is_host_address(NULL));

  acc_map_data(a, raw, sizeof a);
  acc_copyout_finalize(a, sizeof a);
  CHECK(acc_hostptr(raw + 3) == a + 3 && counts_from(a, N, 0));
  acc_update_self(a, sizeof a);
  acc_unmap_data(a);
  CHECK(counts_from(a, N, 3) && !acc_hostptr(raw));
  acc_free(raw);
}

typedef struct {
  int before, *cells, after;
} grid;

static int *cells_on_device(grid *g) {
  grid copy;
  acc_memcpy_from_device(&copy, acc_deviceptr(g), sizeof copy);
  return copy.cells;
}

TEST(copies_of_a_parent_pass_over_attached_pointers) {
  int a[N] = {0}, b[N] = {0};
  grid g = {1, a, 2};
  acc_copyin(&g, sizeof g);
  int *device_a = acc_copyin(a, sizeof a), *device_b = acc_copyin(b, sizeof b);
  acc_attach((void **)&g.cells);
  acc_attach((void **)&g.cells);
  g.before = g.after = 9;
  acc_update_device(&g, sizeof g);
  CHECK(cells_on_device(&g) == device_a && peek(&g.before) == 9 && peek(&g.after) == 9);
  acc_detach((void **)&g.cells);
  CHECK(cells_on_device(&g) == device_a);
  acc_detach((void **)&g.cells);
  CHECK(cells_on_device(&g) == a);

  acc_attach((void **)&g.cells);
  g.cells = b + 1;
  acc_attach((void **)&g.cells);
  CHECK(cells_on_device(&g) == device_b + 1);
  g.after = 0;
  acc_copyout(&g, sizeof g);
  CHECK(g.cells == b + 1 && g.after == 9);
}

TEST(an_implicit_attachment_is_made_once) {
  int a[N] = {0};
  grid g = {1, a, 2};
  acc_copyin(&g, sizeof g);
  int *device_a = acc_copyin(a, sizeof a);
  long before = driver_calls("cuMemcpyHtoDAsync_v2");
  for (int i = 0; i < 3; i++) {
    accx_region *region = begin(SYNC);
    accx_attach(region, "g.cells", (accx_slot){&g.cells, sizeof g.cells}, ints(a, 0, -1), ACCX_IF_PRESENT);
    accx_end(region);
  }
  CHECK(driver_calls("cuMemcpyHtoDAsync_v2") - before == has_driver && cells_on_device(&g) == device_a);
  acc_update_self(&g, sizeof g);
  CHECK(g.cells == a);
  g.cells = NULL;
  acc_update_device(&g, sizeof g);
  CHECK(cells_on_device(&g) == NULL);
}

static void add_to_rows(arguments given) {
  for (int row = 1; row < 4; row++) add((arguments){((int **)given.to)[row] + 2, NULL, 5, given.value});
}

TEST(rows_of_a_pointer_array_are_mapped_and_attached) {
  int storage[4][8], *rows[4] = {NULL, storage[3], storage[1], storage[2]};
  fill((int *)storage, 32, 0);
  accx_input data = *section(rows, sizeof(int), 2, (accx_dim[]){{2, 5, sizeof(int), 0}, {1, 3, sizeof(int *), 1}});
  for (int is_dynamic = 0; is_dynamic < 2; is_dynamic++) {
    accx_region *region = begin(SYNC);
    (is_dynamic ? accx_enter : accx_map)(region, "rows", &data, COPY);
    char *on_device = accx_locate(region, "rows", ints((int *)rows, 0, -1), &data, ACCX_WRITES).base;
    launch(region, add_to_rows, (arguments){on_device, NULL, 1, 100});
    if (is_dynamic) accx_exit(region, "rows", &data, ACCX_OUT);
    accx_end(region);
    CHECK(rows[1] == storage[3] && !acc_is_present(rows + 1, 1) && !acc_is_present(storage[1] + 2, 1));
  }
  CHECK(storage[1][1] == 9 && counts_from(storage[1] + 2, 5, 210) && counts_from(storage[3] + 2, 5, 226));
}

TEST(the_host_keeps_its_private_variables) {
  static const int constant = 4;
  int i = 1, a[4] = {1, 2, 3, 4};
  accx_region *region = begin(SYNC);
  CHECK(accx_falls_back(region, 1));
  accx_preserve(region, object(&i, sizeof i));
  accx_preserve(region, object(&constant, sizeof constant));
  accx_preserve(region, section(a, sizeof(int), 1, &(accx_dim){0, 2, 2 * sizeof(int), 0}));
  accx_end(region);
  CHECK(accx_runs_on_host());
  i = a[0] = a[1] = a[2] = 0;
  add_on_device(SYNC, a, 1, 1, COPY);
  CHECK(!accx_runs_on_host());
  accx_host_done();
  CHECK(i == 1 && a[0] == 1 && a[1] == 0 && a[2] == 3);
}
