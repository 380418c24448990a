#include "device/host_grid.h"

#include "base/clock.h"
#include "device/commands.h"
#include "device/stack.h"

static bool copy(Commands *commands, uint64_t address, void *host, size_t size, bool upload, Status *status) {
    (void)commands, (void)status;
    memcpy(upload ? (void *)address : host, upload ? host : (void *)address, size);
    return true;
}

static bool fill(Commands *commands, uint64_t address, uint8_t byte, size_t size, Status *status) {
    (void)commands, (void)status;
    memset((void *)address, byte, size);
    return true;
}

static bool finish(Commands *commands, Status *status) {
    (void)commands, (void)status;
    return true;
}

typedef struct {
    bool (*run)(const Code *code, const ForeignLaunch *part, Status *status);
    const Code *code;
    ForeignLaunch launch;
} Part;

static bool run_part(void *context, Status *status) {
    const Part *part = context;
    return part->run(part->code, &part->launch, status);
}

void launch_grid_on_host(Device *device, const Code *code, Launch *launch, const GridLimits *limits,
                         bool (*run)(const Code *code, const ForeignLaunch *part, Status *status)) {
    uint32_t count = GRID_FIXED_PARAMETERS + launch->graph->args.count;
    int64_t *values = arena_array(launch->arena, int64_t, count);
    uint8_t *sizes = arena_alloc(launch->arena, count);
    Commands commands = {copy, fill, finish, .buffer = &(int64_t){0}};
    Grid grid;
    Status status;
    grid_plan(&grid, device, launch, limits);
    int64_t start = clock_ns();
    bool done = commands_begin_grid(&commands, &grid, &status);
    while (done && grid_next_part(&grid)) {
        for (uint32_t i = 0; i < count; i++) {
            sizes[i] = (uint8_t)grid_parameter_size(&grid, i);
            memcpy(&values[i], grid.parameters[i], sizes[i]);
        }
        Part part = {run, code, {{grid.blocks, 1, 1}, {grid.block_size, 1, 1}, count, values, sizes}};
        done = call_on_large_stack(run_part, &part, &status);
    }
    done = done && commands_end_grid(&commands, &grid, &status);
    launch->kernel_ns = clock_ns() - start;
    device_release(device, grid.memory);
    if (!done)
        bail_with(launch->arena, &status);
}
