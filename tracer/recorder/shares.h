/* Names each shared semaphore by the file that it is mapped from, as every process sees it. */
#pragma once

void wh_emit_shares(void);
