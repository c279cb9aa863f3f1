#include "outside/memory.h"

#include "tracer/base/peek.h"

#include <sys/uio.h>

enum {
    BLOCK = 1024, /* it divides a page, so a block is readable whole or not at all */
    SLOT_BITS = 12,
    /* In reads of a block that is at hand. The whole ration takes a few seconds. */
    COST_OF_A_COPY = 100,
    RATION = 200 * 1000 * 1000,
};

static struct block {
    const char *start;
    uint64_t reading;
    char bytes[BLOCK];
    bool is_readable;
} blocks[1 << SLOT_BITS];

static pid_t process;
static uint64_t reading;
static int64_t ration;

static struct wh_py_window unused_window;
struct wh_py_window *const wh_far_window = &unused_window;

void wh_memory_begin(pid_t pid)
{
    process = pid;
    reading++;
    ration = RATION;
}

bool wh_memory_is_spent(void)
{
    return ration <= 0;
}

static const struct block *block_at(const char *start)
{
    struct block *block = &blocks[wh_slot_of(start, SLOT_BITS)];
    if (block->start != start || block->reading != reading) {
        struct iovec to = {block->bytes, BLOCK}, from = {(void *)start, BLOCK};
        block->start = start;
        block->reading = reading;
        block->is_readable = process_vm_readv(process, &to, 1, &from, 1, 0) == BLOCK;
        ration -= COST_OF_A_COPY;
    }
    return block;
}

bool wh_peek(const void *address, void *copy, size_t size)
{
    if ((uintptr_t)address < 4096)
        return false;
    for (size_t done = 0, part; done < size; done += part) {
        const char *next = (const char *)address + done;
        size_t offset = (uintptr_t)next % BLOCK;
        const struct block *block = --ration > 0 ? block_at(next - offset) : NULL;
        if (!block || !block->is_readable)
            return false;
        part = wh_min(size - done, BLOCK - offset);
        ration -= (int64_t)(part / 2); /* for what is then done with it */
        memcpy((char *)copy + done, block->bytes + offset, part);
    }
    return true;
}

bool wh_py_read_carefully(struct wh_py_window *window, const void *address, void *copy, size_t size)
{
    (void)window;
    /* Nearly every read is of a word in a block that is at hand. */
    size_t offset = (uintptr_t)address % BLOCK;
    const char *start = (const char *)address - offset;
    const struct block *block = &blocks[wh_slot_of(start, SLOT_BITS)];
    if (size != sizeof(void *) || offset + size > BLOCK || block->start != start ||
        block->reading != reading || !block->is_readable || --ration <= 0)
        return wh_peek(address, copy, size);
    memcpy(copy, block->bytes + offset, sizeof(void *));
    return true;
}

void wh_far_string(const char *address, char *copy, size_t size)
{
    size_t length = 0;
    while (length + 1 < size && (copy[length] = WH_FAR(char, address + length)))
        length++;
    copy[length] = '\0';
}
