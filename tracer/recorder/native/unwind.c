#include "tracer/recorder/native/unwind.h"

#include "tracer/recorder/native/tables.h"
#include "tracer/state/stack.h"

static bool read_word(struct wh_unwinder *unwinder, const char *address, const char **word)
{
    const struct wh_machine *machine = &unwinder->machine;
    uint64_t offset = (uintptr_t)address - (uintptr_t)machine->copied_from;
    if (offset >= machine->copied || machine->copied - offset < sizeof *word)
        return unwinder->may_leave_copy &&
               wh_py_read(&unwinder->window, address, word, sizeof *word);
    memcpy(word, machine->copy + offset, sizeof *word);
    return true;
}

/* Turns the machine into the caller's. */
static enum wh_unwinding step(struct wh_unwinder *unwinder, const struct wh_unwind_rule *rule,
                              struct wh_c_frame *frame)
{
    struct wh_machine *machine = &unwinder->machine;
    int return_place = rule->saved[WH_REGISTER_PC];
    if (return_place == WH_UNDEFINED)
        return WH_AT_ROOT;
    if (!(machine->known >> rule->base_register & 1) || return_place >= 0)
        return WH_STUCK;
    const char *base = machine->registers[rule->base_register] + rule->base_offset;
    if (base <= frame->low)
        return WH_ASTRAY;
    frame->high = base;
    machine->known &= WH_KEPT_REGISTERS;
    for (int i = 0; i < WH_REGISTERS; i++) {
        /* An epilogue's tables may still point at what it has popped. */
        const char *place = base + rule->saved[i];
        if (rule->saved[i] == WH_UNCHANGED || (rule->saved[i] < 0 && place < frame->low))
            continue;
        bool is_read = rule->saved[i] < 0 && read_word(unwinder, place, &machine->registers[i]);
        unwinder->slots[i] = is_read ? place : NULL;
        machine->known = is_read ? machine->known | 1U << i : machine->known & ~(1U << i);
    }
    machine->registers[WH_REGISTER_SP] = base;
    machine->known |= 1U << WH_REGISTER_SP;
    return machine->known >> WH_REGISTER_PC & 1 ? WH_UNWINDS : WH_STUCK;
}

bool wh_unwind(struct wh_unwinder *unwinder, struct wh_c_frame *frame)
{
    if (unwinder->status != WH_UNWINDS)
        return false;
    const char *const *registers = unwinder->machine.registers;
    *frame = (struct wh_c_frame){.instruction = registers[WH_REGISTER_PC],
                                 .is_innermost = !unwinder->slots[WH_REGISTER_PC],
                                 .low = registers[WH_REGISTER_SP]};
    /* One byte back is inside the call, even if that is a function's last instruction. */
    const char *instruction = frame->instruction - !frame->is_innermost;
    const struct wh_library *library = wh_library_at(instruction);
    if (!library) {
        unwinder->status = WH_ASTRAY;
        return false;
    }
    struct wh_unwind_rule rule = wh_unwind_rule_at(library, instruction);
    frame->start = rule.function;
    frame->is_interpreter = library->is_interpreter;
    frame->is_tracer = library->is_tracer;
    unwinder->status = step(unwinder, &rule, frame);
    return true;
}

uint32_t wh_c_function(const struct wh_c_frame *frame)
{
    const char *address = frame->start ?: frame->instruction;
    const struct wh_library *library = wh_library_at(address);
    if (!library)
        return 0;
    return wh_unwound_function(wh_mix(library->key, (uintptr_t)address),
                               (struct wh_function_event){
                                   .file = library->path,
                                   .address = (uintptr_t)address - library->bias,
                                   .build_id = library->build_id,
                                   .interpreter = library->is_interpreter,
                               });
}
