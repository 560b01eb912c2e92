/* The part of the sanitizers that both targets have. */
#include "watcher.h"

#include "accx_sanitizer.h"

bool accx_is_sanitized;
const accx_watcher *accx_watching;

static _Thread_local const accx_region *launching;

void accx_sanitize(void) { accx_is_sanitized = true; }

void accx_watch_launch(const accx_region *region) { launching = region; }

const accx_window *accx_region_windows(size_t *count) {
  *count = launching->windows.count;
  return launching->windows.items;
}

void accx_report_out_of_bounds(const char *name, const char *where, const accx_overrun *overrun) {
  const long long index = overrun->index, first = overrun->first, last = overrun->last;
  accx_here = &(accx_site){.what = where};
  if (overrun->limit == ACCX_ARRAY_BOUNDS && first > last) {
    accx_error("out of bounds: %s has subscript %lld, but is empty", name, index);
  } else if (overrun->limit == ACCX_ARRAY_BOUNDS) {
    accx_error("out of bounds: %s has subscript %lld, outside its bounds %lld to %lld", name, index, first, last);
  } else if (overrun->limit == ACCX_LOWER_BOUND) {
    accx_error("out of bounds: %s has subscript %lld, below its lower bound %lld", name, index, first);
  } else if (overrun->limit == ACCX_MAPPED_SECTION) {
    accx_error("out of bounds: %s has subscript %lld, outside the part that is on the device", name, index);
    if (first <= last) accx_note("that part runs from %lld to %lld", first, last);
    accx_note("help: check the subscript, and the section in the data clause");
  } else {
    accx_error("out of bounds: %s reaches memory that is not on the device", name);
    accx_note("help: check the subscripts, and that a data clause names what each pointer on the way points to");
  }
  accx_note("in the region at %s", accx_site_phrase(launching->site).text);
  accx_die();
}
