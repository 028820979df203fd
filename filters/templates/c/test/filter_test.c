// README.md says how to run this.
#include <assert.h>
#include <stdio.h>

#include "testing/sluice_test.h"

int main(void) {
    const char *refusal = sluice_test_start((sluice_test_config){0});
    assert(refusal == NULL);

    sluice_test_result dropped = sluice_test_send((sluice_test_event){.body = "DEBUG cache miss"});
    assert(dropped.event_count == 0 && dropped.failure_count == 0);

    sluice_test_result kept = sluice_test_send((sluice_test_event){.body = "WARN disk is filling"});
    assert(kept.event_count == 1 && strcmp(kept.events[0].body, "WARN disk is filling") == 0);

    puts("ok");
}
