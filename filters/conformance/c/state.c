#include "guest.h"

void sluice_on_timer(sluice_timer *timer) {
    int64_t fired = sluice_state_add(S("fired"), 1, 0);
    sluice_count(S("timers"), 1);
    sluice_emitted emitted = sluice_timer_emit(timer, S("{}"));
    sluice_emitted_set_string(emitted, S("key"), timer->key);
    sluice_emitted_set_int(emitted, S("at"), timer->time);
    sluice_emitted_set_bool(emitted, S("clock"), timer->is_clock);
    sluice_emitted_set_int(emitted, S("n"), fired);
    sluice_bytes action = timer->key;
    if (IS("fail")) {
        sluice_timer_fail(timer, S("bad timer"));
    } else if (IS("panic")) {
        sluice_abort(S("bad timer"));
    } else if (IS("again") && fired < 3) {
        sluice_set_timer(timer->key, timer->time);
    }
}

static sluice_bytes list_entries(sluice_bytes prefix) {
    sluice_writer out = {0};
    for (sluice_pair entry = {0}; sluice_state_scan(prefix, &entry);) {
        sluice_write(&out, S(out.bytes.size ? "," : ""));
        sluice_write(&out, entry.name);
        sluice_write(&out, S("="));
        sluice_write(&out, entry.value);
    }
    return out.bytes;
}

bool act_on_state(sluice_event *event, sluice_bytes action, sluice_bytes key) {
    sluice_bytes body = sluice_body(event);
    int64_t ttl = integer(sluice_header(event, S("ttl")));
    if (IS("get")) {
        sluice_set_body(event, or_none(sluice_state_get(key)));
    } else if (IS("put")) {
        sluice_state_put(key, body, ttl);
    } else if (IS("add")) {
        sluice_set_body(event, sluice_decimal(sluice_state_add(key, integer(body), ttl)));
    } else if (IS("delete")) {
        sluice_state_delete(key);
    } else if (IS("scan")) {
        sluice_set_body(event, list_entries(key));
    } else if (IS("clear")) {
        for (sluice_pair entry = {0}; sluice_state_scan(key, &entry);) {
            sluice_state_delete(entry.name);
        }
    } else if (IS("times")) {
        sluice_set_body(event, sluice_format("%lld %lld", (long long)sluice_state_time(), (long long)sluice_watermark()));
    } else if (IS("timer")) {
        sluice_set_timer(key, integer(body));
    } else if (IS("clock-timer")) {
        sluice_set_clock_timer(key, integer(body));
    } else if (IS("cancel")) {
        sluice_cancel_timer(key);
    } else if (IS("cancel-clock")) {
        sluice_cancel_clock_timer(key);
    } else {
        return false;
    }
    return true;
}
