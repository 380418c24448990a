/* A libOpenCL.so.1 whose one device is the Gen simulator. It loads a zebin as it is, and has Intel's ocloc compile
 * OpenCL C, so the same program can run either compiler's code. SIMULATED_OPENCL_LOG names a file that gets:
 *
 *     build LANES MILLISECONDS SPILLS FILLS     for each kernel that is made: see `build_ms`
 *     launch WORK_ITEMS INSTRUCTIONS            for each launch; an instruction counts once for its whole thread
 *     ran TEXT                                  for each instruction, the first time that it runs
 *
 * It has only the functions that Bromo and the tests call, and ends the process on anything unexpected. */
/* NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name): OpenCL sets them */
#define CL_TARGET_OPENCL_VERSION 300
#pragma GCC visibility push(default)
#include <CL/cl.h>
#pragma GCC visibility pop
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "device/gen/simulator.h"
#include "target/gen/messages.h"

#pragma clang diagnostic ignored "-Wunused-parameter"

enum { MAX_BLOCKS = 1024, MAX_ARGUMENTS = 512, SKYLAKE_GT2 = 0x1912, DEVICE_ID_INTEL = 0x4251 };

struct _cl_program {
    Arena arena;
    Zebin contents; /* the source, until it is built */
    bool is_source;
    double build_ms; /* of processor time: ocloc's, or that of the thread that brought the zebin */
};

struct _cl_kernel {
    Arena *arena;
    SimulatedKernel code;
    int64_t values[MAX_ARGUMENTS];
    uint8_t sizes[MAX_ARGUMENTS];
    bool *logged;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static DeviceMemory blocks[MAX_BLOCKS];
static char handle;

static noreturn void die(const char *why) {
    fprintf(stderr, "simulated OpenCL: %s\n", why);
    _exit(EXIT_FAILURE);
}

__attribute__((format(printf, 1, 2))) static void record(const char *format, ...) {
    const char *path = getenv("SIMULATED_OPENCL_LOG");
    FILE *file = path ? fopen(path, "ae") : NULL;
    if (!file)
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fclose(file);
}

/* Zeroed, with a byte to spare. Most objects live as long as the process. */
static void *made(size_t size, cl_int *error) {
    void *object = calloc(1, size + 1);
    if (!object)
        die("out of memory");
    if (error)
        *error = CL_SUCCESS;
    return object;
}

static cl_int answer(void *to, size_t room, const void *value, size_t size) {
    memcpy(to, value, MIN(room, size));
    return CL_SUCCESS;
}

static cl_int answer_number(void *to, size_t room, uint64_t value) {
    return answer(to, room, &value, sizeof value);
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    *platforms = (void *)&handle;
    return answer_number(count, sizeof *count, 1);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *ids, cl_uint *count) {
    *ids = (void *)&handle;
    return answer_number(count, sizeof *count, 1);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info key, size_t room, void *to, size_t *size) {
    return answer(to, room, "Simulated", sizeof "Simulated");
}

cl_int clGetDeviceInfo(cl_device_id id, cl_device_info key, size_t room, void *to, size_t *size) {
    const char *text = key == CL_DEVICE_NAME         ? "Gen9"
                       : key == CL_DEVICE_VERSION    ? "OpenCL 2.0"
                       : key == CL_DEVICE_PROFILE    ? "FULL_PROFILE"
                       : key == CL_DEVICE_EXTENSIONS ? "cl_khr_int64_base_atomics"
                                                     : NULL;
    switch (key) {
    case CL_DEVICE_TYPE: return answer_number(to, room, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_VENDOR_ID: return answer_number(to, room, 0x8086);
    case DEVICE_ID_INTEL: return answer_number(to, room, SKYLAKE_GT2);
    case CL_DEVICE_ADDRESS_BITS: return answer_number(to, room, 64);
    case CL_DEVICE_MAX_PARAMETER_SIZE: return answer_number(to, room, gen9.parameter_bytes);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    case CL_DEVICE_SVM_CAPABILITIES:
    case CL_DEVICE_SINGLE_FP_CONFIG:
    case CL_DEVICE_DOUBLE_FP_CONFIG: return answer_number(to, room, UINT32_MAX);
    default: return text ? answer(to, room, text, strlen(text) + 1) : answer_number(to, room, 1);
    }
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count, const cl_device_id *ids,
                           void (*notify)(const char *, const void *, size_t, void *), void *data, cl_int *error) {
    return made(1, error);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id id,
                                                    const cl_queue_properties *properties, cl_int *error) {
    return made(1, error);
}

/* Since the thread's last call. Bromo compiles on threads that do nothing else. */
static double thread_ms(void) {
    static _Thread_local double before;
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    double since = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6 - before;
    before += since;
    return since;
}

static double in_ms(struct timeval time) {
    return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

static cl_program new_program(const void *bytes, size_t size, bool is_source, cl_int *error) {
    cl_program program = made(sizeof *program, error);
    program->contents = (Zebin){memcpy(made(size, NULL), bytes, size), size};
    program->is_source = is_source;
    program->build_ms = thread_ms();
    return program;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts, const size_t *sizes,
                                     cl_int *error) {
    return new_program(*texts, *sizes, true, error);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *ids, const size_t *sizes,
                                     const unsigned char **binaries, cl_int *statuses, cl_int *error) {
    return new_program(*binaries, *sizes, false, error);
}

static Zebin take_file(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file || fseek(file, 0, SEEK_END) != 0)
        die("ocloc wrote no zebin");
    size_t size = (uint32_t)ftell(file);
    char *bytes = made(size, NULL);
    if (fseek(file, 0, SEEK_SET) != 0 || fread(bytes, 1, size, file) != size)
        die("cannot read the zebin");
    fclose(file);
    unlink(path);
    return (Zebin){bytes, size};
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                      void (*notify)(cl_program, void *), void *data) {
    if (!program->is_source)
        return CL_SUCCESS;
    char folder[] = "/tmp/bromo-ocloc-XXXXXX";
    const char *source = arena_format(&program->arena, "%s/source.cl", mkdtemp(folder));
    FILE *file = fopen(source, "we");
    if (!file || fputs(program->contents.bytes, file) < 0 || fclose(file) != 0)
        die("cannot write the source");
    const char *command[] = {"ocloc", "compile",           "-q",       "-file",    source, "-device",
                             "skl",   "--format",          "zebin",    "-out_dir", folder, "-output",
                             "code",  "-output_no_suffix", "-options", options,    NULL};
    struct rusage usage;
    pid_t process;
    int outcome = 0;
    if (posix_spawnp(&process, command[0], NULL, NULL, (char **)command, environ) != 0 ||
        wait4(process, &outcome, 0, &usage) < 0 || outcome != 0)
        die(arena_format(&program->arena, "ocloc cannot compile %s", source));
    program->build_ms = in_ms(usage.ru_utime) + in_ms(usage.ru_stime);
    program->contents = take_file(arena_format(&program->arena, "%s/code", folder));
    unlink(arena_format(&program->arena, "%s/code.spv", folder));
    unlink(source);
    rmdir(folder);
    return CL_SUCCESS;
}

typedef struct {
    cl_program program;
    const char *name;
    cl_kernel kernel;
} Loading;

static void load(void *context) {
    const Loading *l = context;
    l->kernel->arena = &l->program->arena;
    l->kernel->code = simulator_load(l->kernel->arena, &gen9, l->program->contents, l->name);
    l->kernel->logged = arena_array(l->kernel->arena, bool, l->kernel->code.code.count);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error) {
    cl_kernel kernel = made(sizeof *kernel, error);
    if (!arena_try(&program->arena, load, &(Loading){program, name, kernel}))
        die(program->arena.status.message);
    uint32_t moves[2] = {0};
    Message message;
    vec_each (in, &kernel->code.code)
        if (is_send(in) && message_decode(in, &message) && message.kind == MESSAGE_SCRATCH)
            moves[message.writes]++;
    record("build %u %.3f %u %u\n", kernel->code.kernel.lanes, program->build_ms, moves[true], moves[false]);
    return kernel;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info key, size_t room, void *to,
                                size_t *size) {
    return answer_number(to, room, gen9.largest_group);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    kernel->sizes[index] = (uint8_t)size;
    return answer(&kernel->values[index], sizeof *kernel->values, value, size);
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer) {
    kernel->sizes[index] = 0;
    kernel->values[index] = (intptr_t)pointer;
    return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offsets,
                              const size_t *global, const size_t *local, cl_uint count, const cl_event *waits,
                              cl_event *event) {
    const InstructionVec *code = &kernel->code.code;
    Dispatch dispatch = {{{1, 1, 1}, {1, 1, 1}, kernel->code.kernel.argument_count, kernel->values, kernel->sizes},
                         blocks,
                         MAX_BLOCKS,
                         made(code->count * sizeof(uint64_t), NULL)};
    size_t items = 1, total = 0;
    for (cl_uint i = 0; i < dimensions; i++) {
        dispatch.launch.groups[i] = (uint32_t)(global[i] / local[i]);
        dispatch.launch.group_size[i] = (uint32_t)local[i];
        items *= global[i];
    }
    Status status;
    pthread_mutex_lock(&lock);
    if (!simulator_run(&kernel->code, &dispatch, &status))
        die(status.message);
    for (uint32_t i = 0; i < code->count; i++) {
        total += dispatch.executions[i];
        Text text = {kernel->arena};
        if (dispatch.executions[i] && !kernel->logged[i]) {
            gen_print_instruction(&code->items[i], &text);
            record("ran %s\n", text_string(&text));
        }
        kernel->logged[i] |= dispatch.executions[i] != 0;
    }
    record("launch %zu %zu\n", items, total);
    pthread_mutex_unlock(&lock);
    free(dispatch.executions);
    return CL_SUCCESS;
}

static void replace_block(uint64_t address, DeviceMemory replacement) {
    size_t i = 0;
    pthread_mutex_lock(&lock);
    while (blocks[i].address != address)
        if (++i == MAX_BLOCKS)
            die("there are too many blocks, or no such one");
    blocks[i] = replacement;
    pthread_mutex_unlock(&lock);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    void *block = aligned_alloc(TRANSFER_ALIGNMENT, align_up(size, TRANSFER_ALIGNMENT));
    replace_block(0, (DeviceMemory){(uintptr_t)block, block ? size : 0});
    return block;
}

void clSVMFree(cl_context context, void *block) {
    replace_block((uintptr_t)block, (DeviceMemory){0});
    free(block);
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocks_caller, void *to, const void *from, size_t size,
                          cl_uint count, const cl_event *waits, cl_event *event) {
    return answer(to, size, from, size);
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *to, const void *byte, size_t byte_size, size_t size,
                           cl_uint count, const cl_event *waits, cl_event *event) {
    memset(to, *(const uint8_t *)byte, size);
    return CL_SUCCESS;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error) {
    return made(size, error);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks_caller, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint count, const cl_event *waits, cl_event *event,
                         cl_int *error) {
    *error = CL_SUCCESS;
    return buffer;
}

/* Commands run at once, in memory that the host shares, so these have nothing to do. */
#define STAND_IN(name, result) __asm__(".globl " #name "\n" #name ": mov $" #result ", %eax\n ret");
STAND_IN(clFlush, 0)
STAND_IN(clFinish, 0)
STAND_IN(clWaitForEvents, 0)
STAND_IN(clGetEventInfo, 0)
STAND_IN(clReleaseEvent, 0)
STAND_IN(clReleaseCommandQueue, 0)
STAND_IN(clReleaseProgram, 0)
STAND_IN(clReleaseKernel, 0)
STAND_IN(clReleaseMemObject, 0)
STAND_IN(clSetKernelExecInfo, 0)
STAND_IN(clEnqueueUnmapMemObject, 0)
STAND_IN(clEnqueueSVMMap, 0)
STAND_IN(clEnqueueSVMUnmap, 0)
/* These give CL_INVALID_OPERATION. */
STAND_IN(clGetProgramBuildInfo, -59)
STAND_IN(clGetKernelInfo, -59)
STAND_IN(clGetKernelArgInfo, -59)
/* NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name) */
