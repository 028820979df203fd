// The conformance guest in C. The README above this folder specifies it.
#include <stdlib.h>

#include "guest.h"

static const char *greeting;
static int64_t seen;

void sluice_on_setup(sluice_setup *setup) {
    const char *reason = sluice_param(setup, "refuse", NULL);
    if (reason) {
        sluice_refuse(setup, S(reason));
    }
    if (sluice_param(setup, "single", NULL)) {
        sluice_single_instance(setup);
    }
    if (sluice_param(setup, "state", NULL)) {
        sluice_keep_state(setup);
    }
    if (sluice_param(setup, "timers", NULL)) {
        sluice_use_timers(setup);
    }
    int64_t millis = sluice_int_param(setup, "tick_ms", 0);
    if (millis > 0) {
        sluice_tick_every(setup, (uint32_t)millis);
    }
    greeting = sluice_param(setup, "greeting", "unset");
    sluice_count(S("setups"), 1);
}

void sluice_on_tick(sluice_tick *tick, bool last) {
    if (seen > 0 || last) {
        sluice_emitted_set_header(sluice_tick_emit(tick, sluice_decimal(seen)), S("last"), truth(last));
        sluice_count(S("windows"), 1);
        seen = 0;
    }
}

static void edit(sluice_event *event, sluice_bytes arg) {
    sluice_set_body(event, arg);
    sluice_set_header(event, S("a"), S("1"));
    sluice_set_header(event, S("a"), sluice_body(event));
    sluice_remove_header(event, S("gone"));
    sluice_remove_header(event, S("absent"));
    sluice_set_header(event, S("b"), sluice_header(event, S("a")));
    sluice_set_header(event, S("had-gone"), truth(sluice_header(event, S("gone")).data));
}

static int by_name(const void *a, const void *b) {
    sluice_bytes first = ((const sluice_pair *)a)->name;
    sluice_bytes second = ((const sluice_pair *)b)->name;
    int order = memcmp(first.data, second.data, first.size < second.size ? first.size : second.size);
    return order ? order : (int)(first.size - second.size);
}

static void list_headers(sluice_event *event) {
    sluice_set_header(event, S("added"), S("1"));
    sluice_set_header(event, S("arg"), S("new"));
    sluice_remove_header(event, S("do"));
    size_t count = 0;
    sluice_pair *headers = sluice_headers(event, &count);
    qsort(headers, count, sizeof *headers, by_name);
    sluice_writer out = {0};
    for (size_t i = 0; i < count; i++) {
        sluice_write(&out, S(i ? "," : ""));
        sluice_write(&out, headers[i].name);
        sluice_write(&out, S("="));
        sluice_write(&out, headers[i].value);
    }
    sluice_set_body(event, out.bytes);
}

static void split(sluice_event *event, sluice_bytes body) {
    sluice_bytes part;
    for (int64_t index = 0; sluice_split(&body, ',', &part); index++) {
        sluice_emitted emitted = sluice_emit(event, part);
        sluice_emitted_set_header(emitted, S("part"), sluice_decimal(index));
        sluice_emitted_remove_header(emitted, S("do"));
    }
    sluice_drop(event);
}

static void look_up(sluice_event *event, sluice_bytes name) {
    size_t size = 0;
    char *content = sluice_read_file(name, &size);
    if (content) {
        sluice_set_body(event, sluice_view(content, size));
    } else {
        sluice_fail(event, sluice_format("no file %.*s", (int)name.size, name.data));
    }
    free(content);
}

static sluice_bytes type_of(sluice_bytes value) {
    bool boolean = false;
    int64_t whole = 0;
    double real = 0;
    if (sluice_json_is_null(value)) {
        return S("null");
    }
    if (sluice_json_bool(value, &boolean)) {
        return S(boolean ? "bool:true" : "bool:false");
    }
    if (sluice_json_int(value, &whole)) {
        return sluice_format("int:%lld", (long long)whole);
    }
    return sluice_json_float(value, &real) ? sluice_format("float:%lld", (long long)(real * 1000)) : S("other");
}

static void read_json(sluice_event *event, sluice_bytes action, sluice_bytes value) {
    if (!value.data) {
        sluice_fail(event, S("no such field"));
    } else if (IS("json-items")) {
        for (sluice_bytes item = {0}; sluice_json_next(value, &item);) {
            sluice_emit(event, item);
        }
        sluice_drop(event);
    } else {
        sluice_set_body(event, IS("json") ? sluice_json_text(value) : type_of(value));
    }
}

// Returns the answer of an action that does nothing else, or no bytes for any other action.
static sluice_bytes answer(sluice_bytes action, sluice_bytes arg, sluice_bytes body) {
    sluice_writer out = {0};
    if (IS("describe")) {
        sluice_write(&out, body.data ? sluice_decimal(body.size) : S("missing"));
    } else if (IS("set-body")) {
        sluice_write(&out, arg);
    } else if (IS("repeat")) {
        sluice_write(&out, S(""));
        for (int64_t times = integer(arg); times > 0; times--) {
            sluice_write(&out, body);
        }
    } else if (IS("param")) {
        sluice_write(&out, S(greeting));
    } else if (IS("now")) {
        sluice_write(&out, sluice_decimal(sluice_now() / 1000000));
    } else if (IS("random")) {
        char noise[16];
        sluice_random(noise, sizeof noise);
        sluice_write(&out, sluice_view(noise, sizeof noise));
    } else if (IS("state")) {
        sluice_write(&out, sluice_decimal(++seen));
    } else if (IS("find")) {
        sluice_write(&out, sluice_decimal(sluice_find(body, arg)));
    } else if (IS("escape")) {
        sluice_write_json_string(&out, body);
    }
    return out.bytes;
}

static void spin(void) {
    for (;;) {
    }
}

static void act(sluice_event *event, sluice_bytes action, sluice_bytes arg) {
    sluice_bytes body = sluice_body(event);
    sluice_bytes result = answer(action, arg, body);
    int64_t millis = 0;
    if (result.data) {
        sluice_set_body(event, result);
    } else if (IS("drop")) {
        sluice_drop(event);
    } else if (IS("fail")) {
        sluice_set_header(event, S("void"), S("1"));
        sluice_emit(event, S("void"));
        sluice_count(S("failures"), 1);
        sluice_fail(event, arg);
    } else if (IS("remove-body")) {
        sluice_remove_body(event);
        sluice_set_header(event, S("has-body"), truth(sluice_body(event).data));
    } else if (IS("edit")) {
        edit(event, arg);
    } else if (IS("headers")) {
        list_headers(event);
    } else if (IS("route")) {
        for (sluice_bytes channel; sluice_split(&arg, ',', &channel);) {
            sluice_route(event, channel);
        }
    } else if (IS("split")) {
        split(event, body);
    } else if (IS("family")) {
        sluice_route(event, S("a"));
        sluice_emitted_route(sluice_emit(event, S("first")), S("b"));
        sluice_set_header(event, S("late"), S("1"));
        sluice_emitted_remove_body(sluice_emit(event, S("second")));
    } else if (IS("log")) {
        for (sluice_level level = SLUICE_DEBUG; level <= SLUICE_ERROR; level++) {
            sluice_log(level, arg);
        }
    } else if (IS("count")) {
        sluice_count(S("things"), integer(arg));
    } else if (IS("lookup")) {
        look_up(event, arg);
    } else if (IS("json") || IS("json-type") || IS("json-items")) {
        read_json(event, action, sluice_json_get(body, arg));
    } else if (IS("time") && sluice_parse_time(body, &millis)) {
        sluice_set_body(event, sluice_decimal(millis));
    } else if (IS("panic")) {
        sluice_set_body(event, S("void"));
        sluice_abort(arg);
    } else if (IS("spin")) {
        spin();
    } else if (!act_on_fields(event, action, arg) && !act_on_state(event, action, arg)) {
        sluice_fail(event, S(IS("time") ? "not a time" : "unknown action"));
    }
}

void sluice_on_event(sluice_event *event) {
    sluice_bytes action = sluice_header(event, S("do"));
    if (!action.data) {
        return;
    }
    act(event, action, sluice_header(event, S("arg")));
    action = sluice_header(event, S("then"));
    if (IS("fail")) {
        sluice_fail(event, S("then"));
    } else if (IS("panic")) {
        sluice_abort(S("then"));
    } else if (IS("spin")) {
        spin();
    }
}
