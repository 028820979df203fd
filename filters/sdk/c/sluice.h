// The Sluice filter SDK, for C and C++. Define sluice_on_event, and build it with the .c files beside this header.
#ifndef SLUICE_H
#define SLUICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

// Bytes that need not be UTF-8 and do not end in NUL. data is NULL only where there are none to be had, as for an
// absent header; functions read that as empty.
//
// Unless it says otherwise, what a function returns is valid until your sluice_on_* function returns, and is never
// yours to free or change. Every edit copies what it is given.
typedef struct {
    const char *data;
    size_t size;
} sluice_bytes;

typedef struct {
    sluice_bytes name, value;
} sluice_pair;

typedef struct sluice_event sluice_event;
typedef struct sluice_setup sluice_setup;
typedef struct sluice_tick sluice_tick;

// A timer that is due. The host has already removed it. To spread much work over several calls, set it again, even for
// the same time.
typedef struct {
    sluice_bytes key;
    int64_t time;  // what it was set for, in Unix milliseconds
    bool is_clock; // whether it goes by the clock, and not by event time
} sluice_timer;

// You define these, and only the first is required. Your variables start afresh after a trap, a reload and a restart.

void sluice_on_event(sluice_event *event);
// Runs once per instance, before any event.
void sluice_on_setup(sluice_setup *setup);
// last is true when the instance is about to be stopped or replaced, and so should emit all that it holds.
void sluice_on_tick(sluice_tick *tick, bool last);
// Handles each timer that is due; see sluice_use_timers.
void sluice_on_timer(sluice_timer *timer);

// Events. Reads see earlier edits.

// data is NULL if the body is missing, as in a Kafka tombstone.
sluice_bytes sluice_body(const sluice_event *event);
void sluice_set_body(sluice_event *event, sluice_bytes body);
void sluice_remove_body(sluice_event *event);
sluice_bytes sluice_header(const sluice_event *event, sluice_bytes name);
// Returns a list of the headers as they are now, in no particular order. You may reorder it.
sluice_pair *sluice_headers(const sluice_event *event, size_t *count);
void sluice_set_header(sluice_event *event, sluice_bytes name, sluice_bytes value);
void sluice_remove_header(sluice_event *event, sluice_bytes name);
// Adds a channel to those chosen for the event.
void sluice_route(sluice_event *event, sluice_bytes channel);
// Filters the event out. Events emitted from it stay.
void sluice_drop(sluice_event *event);
// Fails the event as it arrived, which voids its edits, its writes to the state and its emitted events.
void sluice_fail(sluice_event *event, sluice_bytes reason);

// Fields of a JSON body, by a path such as user.id, tags[0] or ["log.level"]. The host parses and prints the body, and
// what no edit touches stays as it is, byte for byte. If the body is not JSON, or a path or a value is not valid, the
// host fails the event and ignores the rest of what you do to it.

// Returns a value for the sluice_json_* functions. data is NULL if the field is missing.
sluice_bytes sluice_get(const sluice_event *event, sluice_bytes path);
// These make the objects on the way to the field.
void sluice_set_string(sluice_event *event, sluice_bytes path, sluice_bytes text);
void sluice_set_int(sluice_event *event, sluice_bytes path, int64_t number);
void sluice_set_float(sluice_event *event, sluice_bytes path, double number);
void sluice_set_bool(sluice_event *event, sluice_bytes path, bool truth);
void sluice_set_null(sluice_event *event, sluice_bytes path);
void sluice_set_json(sluice_event *event, sluice_bytes path, sluice_bytes json);
// Removes a field, if it is there.
void sluice_remove(sluice_event *event, sluice_bytes path);
// Never fails the event.
bool sluice_is_json(const sluice_event *event);

// An event that was just emitted. It can be edited until the next one is.
typedef struct {
    uint32_t turn;
} sluice_emitted;

// Adds an event after this one, with the headers and channels that this one has now.
sluice_emitted sluice_emit(sluice_event *event, sluice_bytes body);
// These add an event with no headers.
sluice_emitted sluice_tick_emit(sluice_tick *tick, sluice_bytes body);
sluice_emitted sluice_timer_emit(sluice_timer *timer, sluice_bytes body);
void sluice_emitted_remove_body(sluice_emitted emitted);
void sluice_emitted_set_header(sluice_emitted emitted, sluice_bytes name, sluice_bytes value);
void sluice_emitted_remove_header(sluice_emitted emitted, sluice_bytes name);
void sluice_emitted_route(sluice_emitted emitted, sluice_bytes channel);
void sluice_emitted_set_string(sluice_emitted emitted, sluice_bytes path, sluice_bytes text);
void sluice_emitted_set_int(sluice_emitted emitted, sluice_bytes path, int64_t number);
void sluice_emitted_set_float(sluice_emitted emitted, sluice_bytes path, double number);
void sluice_emitted_set_bool(sluice_emitted emitted, sluice_bytes path, bool truth);
void sluice_emitted_set_null(sluice_emitted emitted, sluice_bytes path);
void sluice_emitted_set_json(sluice_emitted emitted, sluice_bytes path, sluice_bytes json);
void sluice_emitted_remove(sluice_emitted emitted, sluice_bytes path);

// State that the host keeps, which survives traps, reloads and restarts. Ask for it with sluice_keep_state, and use it
// in sluice_on_event and sluice_on_timer. Times are Unix milliseconds.
//
// Reads see earlier writes, and the writes of an event or timer that fails are void. A key may have up to 4 KiB, and a
// value up to 16 MiB. If the host refuses a call, it fails the event or timer, and ignores the rest of what that does.

// data is NULL if the key is not there.
sluice_bytes sluice_state_get(sluice_bytes key);
// The value expires ttl_millis after sluice_state_time, or never if that is 0.
void sluice_state_put(sluice_bytes key, sluice_bytes value, int64_t ttl_millis);
// Adds to a value that is a decimal integer, and returns the sum. A new key starts from 0, and only a new key gets the ttl.
int64_t sluice_state_add(sluice_bytes key, int64_t amount, int64_t ttl_millis);
void sluice_state_delete(sluice_bytes key);
// Moves entry, which starts as {0}, to the next key that has the prefix, in the order of the keys. Returns false if
// there is none. You may write to the state between calls.
bool sluice_state_scan(sluice_bytes prefix, sluice_pair *entry);
// Returns the time of the current event or timer.
int64_t sluice_state_time(void);
// Returns the event time up to which timers are due.
int64_t sluice_watermark(void);

// A key has one timer that goes by event time, and one that goes by the clock. Setting one again moves it.
void sluice_set_timer(sluice_bytes key, int64_t at);
void sluice_cancel_timer(sluice_bytes key);
void sluice_set_clock_timer(sluice_bytes key, int64_t at);
void sluice_cancel_clock_timer(sluice_bytes key);
// Fails the timer, which voids its writes and emitted events.
void sluice_timer_fail(sluice_timer *timer, sluice_bytes reason);

// Set-up.

// Returns a param as a string that lasts as long as the instance, or fallback if the config lacks it. One that is not
// a string in the config is its JSON text.
const char *sluice_param(const sluice_setup *setup, const char *name, const char *fallback);
// Refuses the config if the param is there but is not a whole number.
int64_t sluice_int_param(sluice_setup *setup, const char *name, int64_t fallback);
// Refuses the config. The first reason counts.
void sluice_refuse(sluice_setup *setup, sluice_bytes reason);
// Asks the host to keep state for the filter. One instance then sees every event in order.
void sluice_keep_state(sluice_setup *setup);
// Is like sluice_keep_state, and also lets the filter set timers.
void sluice_use_timers(sluice_setup *setup);
// Asks for one instance that sees every event in order. Otherwise several share the events, each with its own variables.
void sluice_single_instance(sluice_setup *setup);
// Asks for ticks, at least 1 ms apart. This implies a single instance. A filter whose state the host keeps cannot tick:
// it sets a clock timer instead.
void sluice_tick_every(sluice_setup *setup, uint32_t millis);

// The host.

typedef enum { SLUICE_DEBUG, SLUICE_INFO, SLUICE_WARN, SLUICE_ERROR } sluice_level;

void sluice_log(sluice_level level, sluice_bytes line);
// Adds to a named counter, even if the event then fails.
void sluice_count(sluice_bytes counter, uint64_t amount);
// Returns nanoseconds since the Unix epoch.
int64_t sluice_now(void);
void sluice_random(void *buffer, size_t size);
// Returns the lookup file that the config grants under this name, with a NUL after it, for you to keep or free.
// Returns NULL if there is no such grant.
char *sluice_read_file(sluice_bytes name, size_t *size);
// Traps with this message, as a failed assert does. For bad input, use sluice_fail.
__attribute__((noreturn)) void sluice_abort(sluice_bytes message);

// Bytes.

static inline sluice_bytes sluice_view(const char *data, size_t size) {
    sluice_bytes bytes = {data, size};
    return bytes;
}

static inline sluice_bytes sluice_str(const char *string) { return sluice_view(string, string ? strlen(string) : 0); }

bool sluice_equal(sluice_bytes a, sluice_bytes b);
// Returns the bytes from one index up to another, both clamped to fit.
sluice_bytes sluice_slice(sluice_bytes text, size_t from, size_t to);
// These return the index of the first match, or -1.
ptrdiff_t sluice_find(sluice_bytes text, sluice_bytes needle);
ptrdiff_t sluice_find_any(sluice_bytes text, sluice_bytes set);
// Moves what precedes the next separator from rest to part. Returns false once the last part has been taken.
bool sluice_split(sluice_bytes *rest, char separator, sluice_bytes *part);

// Builds bytes in memory that the SDK reuses for each event. Start from {0} (in C++, {}), and take the result from bytes.
typedef struct {
    sluice_bytes bytes;
    size_t capacity;
} sluice_writer;

void sluice_write(sluice_writer *out, sluice_bytes bytes);
// Writes a JSON string, with its quotes. Each byte that is not valid UTF-8 becomes U+FFFD.
void sluice_write_json_string(sluice_writer *out, sluice_bytes text);
sluice_bytes sluice_decimal(int64_t number);
__attribute__((format(printf, 1, 2))) sluice_bytes sluice_format(const char *format, ...);

// JSON. A value is its bytes as written. These skip what they do not need and do not validate it: on broken JSON they
// may find a value or none.

// Returns the value at a dotted path, such as "user.roles.0". The empty path is the whole text. Of two equal keys,
// the first counts.
sluice_bytes sluice_json_get(sluice_bytes json, sluice_bytes path);
// Returns a string's content, or any other value as it is written.
sluice_bytes sluice_json_text(sluice_bytes value);
// These return false if the value is of another kind, or does not fit.
bool sluice_json_int(sluice_bytes value, int64_t *number);
bool sluice_json_float(sluice_bytes value, double *number);
bool sluice_json_bool(sluice_bytes value, bool *truth);
bool sluice_json_is_null(sluice_bytes value);
// Moves item, which starts as {0}, to the array's next item. Returns false if there is none.
bool sluice_json_next(sluice_bytes array, sluice_bytes *item);

// Reads RFC 3339, an access log's date (25/Dec/2026:10:00:00 +0000), or an epoch number in any unit from seconds to
// nanoseconds, as milliseconds since the Unix epoch. A time with no zone is UTC.
bool sluice_parse_time(sluice_bytes text, int64_t *millis);

#ifdef __cplusplus
}
#endif

#endif
