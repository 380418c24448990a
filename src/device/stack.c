#include "device/stack.h"

#include <stddef.h>
#include <sys/mman.h>

enum { LARGE_STACK = 16 << 20, GUARD = 1 << 20 };

/* The frame pointer keeps the way back, for the return and for unwinders. */
__asm__(".pushsection .text\n"
        ".globl call_on_stack; .hidden call_on_stack; .type call_on_stack, @function\n"
        "call_on_stack:\n"
        "  .cfi_startproc\n"
        "  push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
        "  mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
        "  mov %rdi, %rsp\n"
        "  mov %rdx, %rdi\n"
        "  call *%rsi\n"
        "  leave; .cfi_def_cfa %rsp, 8\n"
        "  ret\n"
        "  .cfi_endproc\n"
        ".size call_on_stack, . - call_on_stack\n"
        ".popsection");

typedef struct {
    bool (*work)(void *context, Status *status);
    void *context;
    Status *status;
    bool done;
} Call;

static void make_call(void *context) {
    Call *call = context;
    call->done = call->work(call->context, call->status);
}

bool call_on_large_stack(bool (*work)(void *context, Status *status), void *context, Status *status) {
    const size_t size = GUARD + LARGE_STACK;
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (pages == MAP_FAILED)
        return status_fail(status, STATUS_NO_MEMORY, "out of native memory");
    mprotect(pages, GUARD, PROT_NONE);
    Call call = {work, context, status};
    call_on_stack(pages + size, make_call, &call);
    munmap(pages, size);
    return call.done;
}
