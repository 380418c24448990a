/* The LLVM helper: serves requests on its standard input and output until they close. See protocol.h. */
#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "helper/link.h"
#include "helper/protocol.h"

static const rlim_t memory_limit = (rlim_t)4 << 30;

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
        reply((ReplyHeader){true, image.entry}, image.bytes, image.size);
        free(image.bytes);
    }
    LLVMDisposeMemoryBuffer(output);
    LLVMDisposeModule(module);
    LLVMDisposeTargetMachine(machine);
    LLVMContextDispose(context);
}

int main(void) {
    setrlimit(RLIMIT_AS, &(struct rlimit){memory_limit, memory_limit});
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
        char *request = size < memory_limit ? calloc(size + REQUEST_PARTS, 1) : NULL;
        if (!request || fread(request, 1, size, stdin) != size)
            fail("the request is incomplete");
        const char *parts[REQUEST_PARTS] = {request};
        for (int i = 1; i < REQUEST_PARTS; i++)
            parts[i] = parts[i - 1] + strlen(parts[i - 1]) + 1;
        serve(parts);
        free(request);
    }
    return EXIT_SUCCESS;
}
