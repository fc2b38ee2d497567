/* Prints how many bytes of fresh data one thread makes a second, 1 MiB at a time. */
#include <stdio.h>

#include "config/base/units.h"
#include "engine/io/buffer.h"
#include "engine/io/clock.h"
#include "workloads/payload.h"

int main(void)
{
    struct buffer buffer;
    buffer_create(&buffer, MIB, true);
    struct payload_source source = payload_source_new();
    struct payload_place place = {0};
    const uint64_t started_ns = clock_now_ns();
    for (; clock_now_ns() < started_ns + 2 * NS_PER_S; place.offset_bytes += MIB)
        payload_fill(&source, place, buffer.data, MIB);
    printf("%.0f\n", (double)place.offset_bytes / seconds_of(clock_now_ns() - started_ns));
    buffer_destroy(&buffer);
    return 0;
}
