#include "device/cuda/module.h"

#include "device/cuda/context.h"
#include "device/cuda/queue.h"
#include "device/stack.h"
#include "target/llvm/emit.h"

/* Room for the budget, and past it for the frames of the kernel and of the call that finds the budget spent. */
enum { RECURSION_STACK = 3 * PTX_STACK_BUDGET };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Code *loaded;

typedef struct {
    const Code *code;
    CuHandle module, function;
} Load;

static bool compile(void *context, Status *status) {
    Load *load = context;
    const Code *code = load->code;
    char log[300] = "";
    int options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE};
    void *values[] = {log, (void *)(sizeof log - 1)};
    size_t stack = RECURSION_STACK;
    if (!CU(status, cuModuleLoadDataEx, &load->module, code->image, COUNT_OF(options), options, values)) {
        load->module = NULL;
        return *log ? status_fail(status, STATUS_BUG, "the driver rejected the PTX: %s", log) : false;
    }
    return CU(status, cuModuleGetFunction, &load->function, load->module, code->name) &&
           (!code->shared_bytes || CU(status, cuFuncSetAttribute, load->function, CU_FUNCTION_DYNAMIC_SHARED_BYTES,
                                      (int)code->shared_bytes)) &&
           (!code->is_recursive || CU(status, cuCtxGetLimit, &stack, CU_LIMIT_STACK_SIZE)) &&
           (stack >= RECURSION_STACK || CU(status, cuCtxSetLimit, CU_LIMIT_STACK_SIZE, RECURSION_STACK));
}

/* False if another thread has loaded the code meanwhile. */
static bool adopt(Code *code, const Load *load) {
    pthread_mutex_lock(&lock);
    bool is_first = !code->function;
    if (is_first) {
        if ((code->next = loaded))
            loaded->link = &code->next;
        *(code->link = &loaded) = code;
        code->module = load->module;
        code->function = load->function;
    }
    pthread_mutex_unlock(&lock);
    return is_first;
}

CuHandle module_function(const Code *code, Status *status) {
    Load load = {code};
    if (!code->function && !(call_on_large_stack(compile, &load, status) && adopt((Code *)code, &load)) && load.module)
        driver.cuModuleUnload(load.module);
    return code->function;
}

/* Gives its module, or null if it is not loaded. */
static CuHandle disown(Code *code) {
    pthread_mutex_lock(&lock);
    CuHandle module = code->module;
    if (code->link && (*code->link = code->next))
        code->next->link = code->link;
    code->link = NULL;
    code->function = code->module = NULL;
    pthread_mutex_unlock(&lock);
    return module;
}

void module_unload(Code *code) {
    bool entered = context_enter_to_free();
    CuHandle module = disown(code);
    if (entered && module) {
        queue_forget_graphs();
        driver.cuModuleUnload(module);
    }
    if (entered)
        context_leave();
}

void modules_unload_all(void) {
    pthread_mutex_lock(&lock);
    for (; loaded; loaded = loaded->next) {
        driver.cuModuleUnload(loaded->module);
        loaded->link = NULL;
        loaded->function = loaded->module = NULL;
    }
    pthread_mutex_unlock(&lock);
}
