/* Saves the private variables of a compute region that runs on the host, and restores them afterwards. The host runs
 * the original statements, which would otherwise change those variables.
 */
#include "api/host_fallback.h"

#include <string.h>

#include "api/compare.h"
#include "data/thread.h"

/* Innermost first: a region on the host may call a procedure that has regions of its own. */
static _Thread_local accx_region *running;
static _Thread_local bool was_just_handed;

int accx_falls_back(accx_region *region, int wanted) {
  region->falls_back = wanted || region->device_number == ACCX_HOST;
  region->preserved.count = region->preserved_bytes.count = 0;
  return region->falls_back;
}

/* Copies the runs of the fastest `steps` steps to or from the packed buffer `saved`. Returns the next position in it.
 */
static char *exchange(const accx_section *section, int steps, char *host, char *saved, bool restores) {
  if (!steps) {
    memcpy(restores ? host : saved, restores ? saved : host, section->width);
    return saved + section->width;
  }
  struct accx_step step = section->steps[steps - 1];
  for (size_t i = 0; i < step.count; i++) saved = exchange(section, steps - 1, host + i * step.stride, saved, restores);
  return saved;
}

/* A variable that is only read may be in constant storage, and must then not be written back. */
static bool is_unchanged(const accx_section *section, const char *saved) {
  return !section->rank && !memcmp(section->begin, saved, section->width);
}

void accx_preserve(accx_region *region, const accx_input *variable) {
  size_t rows = accx_input_rows(variable);
  for (size_t i = 0; i < rows; i++) {
    accx_input row;
    accx_input_row(variable, i, &row);
    accx_preserve(region, &row);
  }
  accx_section section;
  accx_section_of(variable, &section);
  if (!section.span || section.is_extent_unknown) return;
  size_t bytes = accx_section_bytes(&section);
  exchange(&section, section.rank, section.begin, ACCX_EXTEND(region->preserved_bytes, bytes), false);
  *ACCX_PUSH(region->preserved) = section;
}

void accx_hand_to_host(accx_region *region) {
  region->next = running;
  running = region;
  was_just_handed = true;
  accx_compare_load_inputs(region);
}

int accx_routines_are_reentrant(void) { return !&accx_program_has_serial_routine; }

int accx_runs_on_host(void) {
  bool runs = was_just_handed;
  was_just_handed = false;
  return runs;
}

int accx_host_done(void) {
  accx_region *region = running;
  running = region->next;
  char *saved = region->preserved_bytes.items;
  for (size_t i = 0; i < region->preserved.count; i++) {
    const accx_section *section = &region->preserved.items[i];
    if (!is_unchanged(section, saved)) exchange(section, section->rank, section->begin, saved, true);
    saved += accx_section_bytes(section);
  }
  accx_compare_results(region);
  accx_region_recycle(region);
  return 0;
}
