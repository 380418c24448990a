/* The producer that stands for the user's own (dev.bromo.GraphProducer). */
#include "front/method.h"

/* A replacement may call the method that it replaces. */
static bool is_running(const Compiler *c, const Method *method) {
    const Frame *frame = c->frame;
    while (frame && frame->method != method)
        frame = frame->caller;
    return frame != NULL;
}

Produced produce_for_user(Compiler *c, Call *call) {
    const char *refusal = NULL;
    Method *replacement =
        c->classes->ask_user && c->classes->device ? c->classes->ask_user(c->classes, call->method, &refusal) : NULL;
    if (refusal)
        return produced(unsupported(c, "%s", refusal));
    if (!replacement || is_running(c, replacement))
        return PRODUCER_PASSED;
    c->program.root_was_produced |= !c->frame;
    Call replaced = {replacement, call->arguments, call->slot_count, {.kind = VALUE_NONE}};
    /* The answer is final, or two methods that replace each other would never end. */
    bool returned = require_initialized(c, replacement->owner) && invoke_unreplaced(c, &replaced);
    call->result = replaced.result;
    return produced(returned);
}
