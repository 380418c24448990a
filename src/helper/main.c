/* The LLVM helper: serves requests on its standard input and output until they close. See protocol.h. */
#include <errno.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <malloc.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "helper/link.h"
#include "helper/protocol.h"

/* What a frame's size leaves out: its alignment, the return address and the red zone. */
enum { FRAME_SLACK = 256 };

static void reply(ReplyHeader header, const void *bytes, size_t size) {
    uint64_t total = sizeof header + size;
    fwrite(&total, sizeof total, 1, stdout);
    fwrite(&header, sizeof header, 1, stdout);
    fwrite(bytes, 1, size, stdout);
    fflush(stdout);
}

/* Ending the process is the simplest way to free what a failed compilation leaves. */
static void fail_if(bool failed, char *const *message) {
    if (failed) {
        reply((ReplyHeader){0}, *message, strlen(*message));
        exit(EXIT_FAILURE);
    }
}

static void fail(const char *message) {
    fail_if(true, (char *const *)&message);
}

/* Adds up the frames that the "warn-stack-size" attribute has LLVM report. */
static void note_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *frames) {
    static const char marker[] = "stack frame size (";
    char *text = LLVMGetDiagInfoDescription(diagnostic);
    fail_if(LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError, &text);
    const char *found = strstr(text, marker);
    if (found)
        *(uint32_t *)frames += (uint32_t)strtoul(found + strlen(marker), NULL, 10) + FRAME_SLACK;
    LLVMDisposeMessage(text);
}

static LLVMTargetMachineRef create_machine(const char *const *parts) {
    LLVMTargetRef target;
    char *message = NULL;
    fail_if(LLVMGetTargetFromTriple(parts[REQUEST_TRIPLE], &target, &message), &message);
    return LLVMCreateTargetMachine(target, parts[REQUEST_TRIPLE], parts[REQUEST_CPU], parts[REQUEST_FEATURES],
                                   LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
}

static LLVMModuleRef optimized_module(LLVMContextRef context, LLVMTargetMachineRef machine, const char *const *parts) {
    const char *text = parts[REQUEST_MODULE];
    LLVMModuleRef module;
    char *message = NULL;
    fail_if(LLVMParseIRInContext(context, LLVMCreateMemoryBufferWithMemoryRange(text, strlen(text), "kernel", true),
                                 &module, &message),
            &message);
    fail_if(LLVMVerifyModule(module, LLVMReturnStatusAction, &message), &message);
    LLVMDisposeMessage(message);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetTarget(module, parts[REQUEST_TRIPLE]);
    LLVMSetModuleDataLayout(module, layout);
    LLVMDisposeTargetData(layout);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, parts[REQUEST_PASSES], machine, options);
    if (error)
        fail(LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
    return module;
}

static void serve(const char *const *parts) {
    bool is_ptx = strncmp(parts[REQUEST_TRIPLE], "nvptx", 5) == 0;
    LLVMContextRef context = LLVMContextCreate();
    uint32_t frames = 0;
    LLVMContextSetDiagnosticHandler(context, note_diagnostic, &frames);
    LLVMTargetMachineRef machine = create_machine(parts);
    LLVMModuleRef module = optimized_module(context, machine, parts);
    LLVMMemoryBufferRef output;
    char *message = NULL;
    fail_if(LLVMTargetMachineEmitToMemoryBuffer(machine, module, is_ptx ? LLVMAssemblyFile : LLVMObjectFile, &message,
                                                &output),
            &message);
    if (is_ptx) {
        reply((ReplyHeader){.succeeded = true}, LLVMGetBufferStart(output), LLVMGetBufferSize(output));
    } else {
        Image image;
        const char *error = link_object((const uint8_t *)LLVMGetBufferStart(output), &image);
        if (error)
            fail(error);
        reply((ReplyHeader){true, image.entry, frames}, image.bytes, image.size);
        free(image.bytes);
    }
    LLVMDisposeMemoryBuffer(output);
    LLVMDisposeModule(module);
    LLVMDisposeTargetMachine(machine);
    LLVMContextDispose(context);
}

/* LLVM aborts when an allocation fails. */
static void note_abort(int number) {
    (void)number;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-msc54-cpp,cert-sig30-c): POSIX lets a handler read errno */
    _exit(errno == ENOMEM ? HELPER_OUT_OF_MEMORY : EXIT_FAILURE);
}

static void limit_memory(uint64_t bytes) {
    struct rlimit limit;
    getrlimit(RLIMIT_DATA, &limit);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    setrlimit(RLIMIT_DATA, &limit);
}

/* If the machine or the cgroup runs out of memory all the same, this process is the one to lose. */
static void volunteer_for_oom_killer(void) {
    FILE *score = fopen("/proc/self/oom_score_adj", "w");
    if (score) {
        fputs("1000", score);
        fclose(score);
    }
}

int main(void) {
    signal(SIGABRT, note_abort);
    volunteer_for_oom_killer();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    LLVMInstallFatalErrorHandler(fail);
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    for (uint64_t size; fread(&size, sizeof size, 1, stdin) == 1;) {
        uint64_t *request = size >= sizeof *request && size < UINT32_MAX ? calloc(size + REQUEST_PARTS, 1) : NULL;
        if (!request || fread(request, 1, size, stdin) != size)
            fail("the request is incomplete");
        const char *parts[REQUEST_PARTS] = {(const char *)(request + 1)};
        for (int i = 1; i < REQUEST_PARTS; i++)
            parts[i] = parts[i - 1] + strlen(parts[i - 1]) + 1;
        limit_memory(*request);
        serve(parts);
        limit_memory(RLIM_INFINITY);
        free(request);
        malloc_trim(0);
    }
    return EXIT_SUCCESS;
}
