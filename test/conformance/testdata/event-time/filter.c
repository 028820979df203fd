#include "sluice.h"

void sluice_on_event(sluice_event *event) {
    int64_t millis;
    if (!sluice_parse_time(sluice_json_text(sluice_json_get(sluice_body(event), sluice_str("time"))), &millis)) {
        sluice_fail(event, sluice_str("no time"));
        return;
    }
    sluice_set_header(event, sluice_str("timestamp"), sluice_decimal(millis));
}
