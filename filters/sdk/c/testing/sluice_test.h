// Runs your filter in a native program, with no Wasm and no agent. Compile the .c files beside this header with it.
//
// They stand in for the host, with fields, state and timers. They have no sandbox and take any channel's name, and a
// trap ends the program. Their time starts at 0, and serves as both the clock and the watermark. An event's timestamp
// header moves that time forward, as does sluice_test_advance_to. No event is late. To test lateness, limits and
// restarts, use `sluice filter test`.
//
// What these functions return is valid until the next sluice_test_start.
#ifndef SLUICE_TEST_H
#define SLUICE_TEST_H

#include "../sluice.h"

#ifdef __cplusplus
extern "C" {
#endif

// Each list of this size ends at its first NULL, so it holds one less.
enum { SLUICE_TEST_LIST = 65 };

typedef struct {
    const char *name, *value;
} sluice_test_pair;

typedef struct {
    sluice_test_pair params[SLUICE_TEST_LIST]; // JSON text for each that would not be a string
    sluice_test_pair files[SLUICE_TEST_LIST];  // the content of each lookup file
} sluice_test_config;

// An event that goes in or comes out.
typedef struct {
    const char *body; // NULL if it is missing
    size_t body_size; // you may leave this 0 for a string
    sluice_test_pair headers[SLUICE_TEST_LIST];
    const char *channels[SLUICE_TEST_LIST]; // those that the filter has routed it to
} sluice_test_event;

typedef struct {
    sluice_test_event *events;
    size_t event_count;
    const char **failures; // the reason for each event or timer that failed
    size_t failure_count;
} sluice_test_result;

// Empties the state and the counters, but not your own variables, and calls sluice_on_setup. Returns the reason if
// that refuses the config, and otherwise NULL.
const char *sluice_test_start(sluice_test_config config);
// Passes an event through the filter. The result also has what came of the timers that the event made due.
sluice_test_result sluice_test_send(sluice_test_event event);
// Moves the time forward to Unix milliseconds, and fires the timers that are then due.
sluice_test_result sluice_test_advance_to(int64_t millis);
// Calls sluice_on_tick.
sluice_test_result sluice_test_tick(bool last);

// Returns NULL if the event has no such header.
const char *sluice_test_header(const sluice_test_event *event, const char *name);
// Returns a key's value, or NULL if the key is not there or has expired.
const char *sluice_test_state(const char *key);
// Returns all that the filter has added to a counter.
uint64_t sluice_test_counter(const char *name);

#ifdef __cplusplus
}
#endif

#endif
