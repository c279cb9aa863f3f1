#include "tracer/recorder/arguments.h"

#include "tracer/recorder/emit.h"
#include "tracer/recorder/kernel.h"

#include <string.h>

static char arguments[8192]; /* each ended by a NUL */
static size_t size;

void wh_arguments_read(void)
{
    if (!size)
        size = wh_kernel_read("/proc/self/cmdline", arguments, sizeof arguments);
}

void wh_emit_arguments(void)
{
    uint32_t index = 0;
    for (size_t at = 0; at < size; at += strlen(arguments + at) + 1)
        WH_EMIT(argument, index++, arguments + at);
}
