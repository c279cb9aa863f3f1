/* A program built with AddressSanitizer refuses to start if any library is loaded before it. */
#include "tracer/base/common.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*): its name
WH_EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
