#include "tracer/cpython/stacks.h"

#include "tracer/base/clock.h"
#include "tracer/base/memo.h"
#include "tracer/base/peek.h"
#include "tracer/cpython/frames.h"
#include "tracer/cpython/lines.h"
#include "tracer/state/notice.h"
#include "tracer/state/stack.h"
#include "tracer/state/text.h"
#include "tracer/state/thread.h"

enum {
    MEMO_BITS = 14,
    GENERATION_BITS = 13,
    /* Stacks a keyframe that a thread's libc hooks may read. */
    HOOK_RATION = 16,
    WANTED_HOOK_RATION = 256,
};

/* A stack read from another thread may be torn, so what it teaches is kept apart, and only
 * until code is next freed. */
enum {
    OWN = 1,
    FOREIGN = 2,
};

static struct {
    struct wh_memo stacks[1 << MEMO_BITS];
    struct wh_memo lines[1 << MEMO_BITS];
    struct wh_memo functions[1 << MEMO_BITS];
    /* Part of every key made from a code object's address. */
    uint32_t generations[1 << GENERATION_BITS];
} * memos;
static uint64_t codes_freed;

struct walk {
    unsigned depth;
    bool cut;
    struct wh_py_position positions[WH_FULL_STACK];
};

bool wh_py_stacks_start(void)
{
    memos = wh_reserve(sizeof *memos);
    return memos != NULL;
}

static inline uint64_t own_seed(void)
{
    return OWN + wh_era_salt();
}

static uint32_t *generation_of(const PyObject *code)
{
    return &memos->generations[(uintptr_t)code / 64 % WH_LENGTH(memos->generations)];
}

void wh_py_code_freed(const PyObject *code)
{
    WH_ADD(*generation_of(code), 1);
    WH_ADD(codes_freed, 1);
}

WH_PY_INLINE uint64_t hash_position(uint64_t hash, struct wh_py_position at)
{
    uint64_t detail = (uint64_t)*generation_of(at.code) << 32 | (uint32_t)at.offset;
    return wh_mix(hash, (uintptr_t)at.code + detail * 0xd6e8feb86659fd93ULL);
}

static struct wh_memo *slot_of(struct wh_memo *slots, uint64_t hash)
{
    return &slots[hash >> (64 - MEMO_BITS)];
}

static const char *text_at(struct wh_py_window *window, const char *member)
{
    char text[1024];
    if (!wh_py_read_text(window, WH_PY_READ(window, PyObject *, member), text, sizeof text))
        return NULL; /* freed under the sampler */
    const char *kept = wh_text(text);
    if (!kept)
        wh_notice(WH_LIMIT_STACKS);
    return kept;
}

static uint32_t function_of(struct wh_py_window *window, uint64_t seed, const PyObject *code)
{
    uint64_t hash = hash_position(seed, (struct wh_py_position){.code = code});
    uint64_t function;
    if (!wh_memo_get(slot_of(memos->functions, hash), hash, &function)) {
        uint32_t first_line = WH_PY_READ(window, uint32_t, WH_PY_AT(code, code_first_line));
        function = wh_python_function(text_at(window, WH_PY_AT(code, code_name)),
                                      text_at(window, WH_PY_AT(code, code_qualname)),
                                      text_at(window, WH_PY_AT(code, code_file)), first_line);
        if (function)
            wh_memo_set(slot_of(memos->functions, hash), hash, function);
    }
    return (uint32_t)function;
}

WH_COLD static uint32_t learn_function(const PyObject *code)
{
    return function_of(NULL, own_seed(), code);
}

uint64_t wh_py_code_key(const PyObject *code)
{
    return hash_position(OWN, (struct wh_py_position){.code = code});
}

uint32_t wh_py_function_of(const PyObject *code)
{
    uint64_t hash = hash_position(own_seed(), (struct wh_py_position){.code = code});
    uint64_t function;
    if (WH_LIKELY(wh_memo_get(slot_of(memos->functions, hash), hash, &function)))
        return (uint32_t)function;
    return learn_function(code);
}

/* Returns false if the stack cannot be known. */
static bool push(struct wh_py_window *window, uint64_t seed, struct wh_py_position at,
                 uint32_t *stack)
{
    uint64_t hash = hash_position(seed, at);
    uint64_t place; /* the function above the line; 0 for a frame to leave out */
    if (!wh_memo_get(slot_of(memos->lines, hash), hash, &place)) {
        place = 0;
        if (wh_py_has_started(window, at)) {
            uint64_t function = function_of(window, seed, at.code);
            if (!function)
                return false;
            const PyObject *table = WH_PY_READ(window, PyObject *, WH_PY_AT(at.code, code_lines));
            int first_line = WH_PY_READ(window, int, WH_PY_AT(at.code, code_first_line));
            uint64_t key = hash_position(seed, (struct wh_py_position){.code = at.code});
            place = function << 32 | wh_py_line(window, table, key, first_line, at.offset);
        }
        wh_memo_set(slot_of(memos->lines, hash), hash, place);
    }
    if (place)
        *stack = wh_stack_push(*stack, place >> 32, (uint32_t)place);
    return !place || *stack;
}

WH_OUT_OF_LINE static uint32_t learn(struct wh_py_window *window, uint64_t seed,
                                     const struct walk *walk, uint64_t hash)
{
    uint32_t stack = walk->cut ? WH_STACK_CUT : 0;
    for (unsigned i = walk->depth; i-- > 0;)
        if (!push(window, seed, walk->positions[i], &stack))
            return 0;
    stack = stack == WH_STACK_CUT ? 0 : stack;
    wh_memo_set(slot_of(memos->stacks, hash), hash, stack);
    return stack;
}

WH_PY_INLINE uint32_t capture(struct wh_py_window *window, uint64_t seed, const void *thread_state,
                              unsigned most, struct walk *walk)
{
    uint64_t hash = seed;
    unsigned depth = 0;
    bool cut = false;
    for (const void *frame = wh_py_top_frame(window, thread_state); frame && !cut;
         frame = wh_py_previous_frame(window, frame)) {
        struct wh_py_position at = wh_py_position(window, frame);
        cut = !most--;
        if (at.code && !cut) {
            walk->positions[depth++] = at;
            hash = hash_position(hash, at);
        }
    }
    walk->depth = depth;
    walk->cut = cut;
    hash ^= cut;
    uint64_t stack;
    if (WH_LIKELY(wh_memo_get(slot_of(memos->stacks, hash), hash, &stack)))
        return (uint32_t)stack;
    return learn(window, seed, walk, hash);
}

WH_OUT_OF_LINE static uint32_t capture_own(const void *thread_state, unsigned depth, uint64_t hash)
{
    struct walk walk;
    uint32_t stack = capture(NULL, own_seed(), thread_state, depth, &walk);
    if (stack)
        wh_memo_set(slot_of(memos->stacks, hash), hash, stack);
    return stack;
}

uint64_t wh_py_hash_frames(const void *thread_state, unsigned depth)
{
    uint64_t frames_hash = WH_LOAD(codes_freed) * 0xd6e8feb86659fd93ULL + wh_era_salt() + depth;
    for (const void *frame = wh_py_top_frame(NULL, thread_state); frame;
         frame = wh_py_previous_frame(NULL, frame)) {
        if (WH_UNLIKELY(!depth--))
            return ~frames_hash;
        frames_hash =
            (frames_hash ^ WH_PY_FIELD(uint64_t, frame, frame_code)) * 0x9e3779b97f4a7c15ULL +
            WH_PY_FIELD(uint32_t, frame, frame_instruction);
    }
    return frames_hash;
}

uint32_t wh_py_hashed_stack(const void *thread_state, unsigned depth, uint64_t frames_hash)
{
    uint64_t hash = wh_mix(0, frames_hash);
    uint64_t stack;
    if (WH_LIKELY(wh_memo_get(slot_of(memos->stacks, hash), hash, &stack)))
        return (uint32_t)stack;
    return capture_own(thread_state, depth, hash);
}

uint32_t wh_py_own_stack(const void *thread_state, unsigned depth)
{
    return wh_py_hashed_stack(thread_state, depth, wh_py_hash_frames(thread_state, depth));
}

uint32_t wh_py_own_site(const void *thread_state, uint64_t *instructions)
{
    struct walk walk;
    uint32_t stack = capture(NULL, own_seed(), thread_state, WH_SHORT_STACK, &walk);
    *instructions = wh_mix(0, stack);
    for (unsigned i = 0; stack && i < walk.depth; i++)
        *instructions = wh_mix(*instructions, (uint32_t)walk.positions[i].offset);
    return stack;
}

uint32_t wh_py_push_generator(uint32_t caller, const PyObject *generator)
{
    const void *frame = wh_py_layout.minor >= 11 ? WH_PY_AT(generator, generator_frame)
                                                 : WH_PY_FIELD(void *, generator, generator_frame);
    return push(NULL, own_seed(), wh_py_position(NULL, frame), &caller) ? caller : 0;
}

uint32_t wh_py_stack_of(struct wh_live_thread *thread)
{
    const void *thread_state = WH_LOAD(thread->python.state);
    if (!thread_state || !memos)
        return 0;
    struct wh_py_window window;
    window.start = NULL;
    if (WH_PY_READ(&window, pthread_t, WH_PY_AT(thread_state, thread_id)) != thread->handle)
        return 0;
    struct walk walk;
    uint64_t seed = thread == wh_self ? OWN : wh_mix(FOREIGN, WH_LOAD(codes_freed));
    return capture(&window, seed + wh_era_salt(), thread_state, WH_FULL_STACK, &walk);
}

static void park(struct wh_live_thread *self, uint32_t stack)
{
    WH_STORE(self->python.parked_stack, stack);
    WH_STORE(self->python.parked_stack_takes, self->gil.takes);
}

static uint32_t stack_in_hook(struct wh_live_thread *self, uint32_t ration)
{
    if (!self->python.state || !WH_LOAD(wh_py.patched))
        return 0;
    bool is_parked = !self->gil.is_held && !wh_py_layout.free_threaded;
    if (is_parked && self->python.parked_stack_takes == self->gil.takes)
        return self->python.parked_stack;
    if (self->python.native_stacks >= ration)
        return 0;
    self->python.native_stacks++;
    uint32_t stack = wh_py_stack_of(self);
    if (is_parked)
        park(self, stack);
    return stack;
}

uint32_t wh_py_stack_in_hook(struct wh_live_thread *self)
{
    return stack_in_hook(self, HOOK_RATION);
}

uint32_t wh_py_wanted_stack_in_hook(struct wh_live_thread *self)
{
    return stack_in_hook(self, WANTED_HOOK_RATION);
}

/* During finalisation, a thread's state may have been freed already. */
static bool may_walk(const void *thread_state)
{
    return thread_state && wh_recording() && WH_LOAD(wh_py.patched) && !wh_py_is_finalizing();
}

/* An embedder may delete any other state before it lets go of the GIL. */
uint32_t wh_py_stack_at_drop(struct wh_live_thread *self, const void *thread_state)
{
    if (thread_state != self->python.own_state || wh_py_layout.free_threaded ||
        !may_walk(thread_state))
        return 0;
    park(self, wh_py_own_stack(thread_state, WH_FULL_STACK));
    return self->python.parked_stack;
}

uint32_t wh_py_stack_at_take(struct wh_live_thread *self)
{
    if (self->python.parked_stack_takes == self->gil.takes && self->python.parked_stack &&
        self->python.state == self->python.own_state && !wh_py_layout.free_threaded)
        return self->python.parked_stack;
    return may_walk(self->python.state) ? wh_py_own_stack(self->python.state, WH_FULL_STACK) : 0;
}

uint32_t wh_py_stack_at_post(struct wh_live_thread *self)
{
    const void *state = self->python.own_state;
    bool runs_python = self->gil.is_held || wh_py_layout.free_threaded;
    if (runs_python && state == self->python.state && may_walk(state))
        return wh_py_own_stack(state, WH_FULL_STACK);
    return stack_in_hook(self, WANTED_HOOK_RATION);
}

WH_OUT_OF_LINE uint32_t wh_native_stack(struct wh_live_thread *self, const void *caller,
                                        bool wanted)
{
    return wh_stack_push_native(stack_in_hook(self, wanted ? WANTED_HOOK_RATION : HOOK_RATION),
                                caller);
}

void wh_py_find_thread_states(void)
{
    const void *interpreter = wh_peek_pointer(wh_py.runtime, wh_py_layout.at.runtime_interpreters);
    const void *state = wh_peek_pointer(interpreter, wh_py_layout.at.interpreter_threads);
    /* New states are put first. */
    for (int left = 64; state && left > 0; left--) {
        pthread_t handle = (pthread_t)wh_peek_pointer(state, wh_py_layout.at.thread_id);
        struct wh_live_thread *thread = wh_thread_by_handle(handle);
        if (thread && !WH_LOAD(thread->python.state))
            WH_STORE(thread->python.state, state);
        state = wh_peek_pointer(state, wh_py_layout.at.thread_next);
    }
}
