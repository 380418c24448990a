/* OP_TILE_PRODUCT, as PTX. Eight warps each take a square of the tile, as 4 by 8 fragments of 16 by 8 cells. Steps of
 * 32 along the depth go through four stages of shared memory, so three are on their way while one is multiplied. Each
 * 16-byte chunk of a row is moved by some bits of the row's number, so that eight rows lie in different banks. */
#include "target/llvm/emitter.h"

enum { STAGES = 4, STAGE_BYTES = TILE_SHARED_BYTES / STAGES, LANE_BITS = 8, ROUND_BYTES = 16 << LANE_BITS };

/* A matrix's part of a stage, which all lanes fill in a few rounds of a chunk each. */
typedef struct {
    char name;
    int offset, rounds;
    int chunk_bits;                  /* log2 of the chunks in a row */
    int swizzle_shift, swizzle_bits; /* which bits of the lane's number are those of the row's */
    const char *step;
} Side;

static const Side sides[] = {{'a', 0, 2, 2, 3, 2, "64"}, {'b', 8192, 4, 5, 5, 3, "down"}};
/* The operands of the assembly, after the cells. */
enum { A = TILE_CELLS, A_STRIDE, B, B_STRIDE, DEPTH, SHARED, LANE };

#define put(ptx, ...) (text_printf(ptx, __VA_ARGS__), text_printf(ptx, "\\0A"))

/* result = (lane >> shift & mask) * factor + rest */
static void from_lane(Text *ptx, const char *result, int shift, int count, int factor, const char *rest) {
    put(ptx, "bfe.u32 t, $%d, %d, %d; mad.lo.u32 %s, t, %d, %s;", LANE, shift, count, result, factor, rest);
}

static void swizzle(Text *ptx, const char *offset, int shift, int count) {
    put(ptx, "bfe.u32 t, $%d, %d, %d; shl.b32 t, t, 4; xor.b32 %s, %s, t;", LANE, shift, count, offset, offset);
}

static void set_up_copies(Text *ptx, const Side *side, int base, int stride) {
    const char to[] = {'t', 'o', side->name, '\0'};
    put(ptx, "mad.lo.u32 %s, $%d, 16, %d;", to, LANE, side->offset);
    swizzle(ptx, to, side->swizzle_shift, side->swizzle_bits);
    put(ptx, "shr.u32 u, $%d, %d; mul.lo.u32 u, u, $%d;", LANE, side->chunk_bits, stride);
    from_lane(ptx, "u", 0, side->chunk_bits, 8, "u");
    put(ptx, "mad.wide.u32 from%c0, u, 2, $%d;", side->name, base);
    for (int i = 1; i < side->rounds; i++)
        put(ptx, "mad.wide.u32 from%1$c%2$d, $%3$d, %4$d, from%1$c0;", side->name, i, stride,
            2 * i << (LANE_BITS - side->chunk_bits));
}

static void set_up_reads(Text *ptx) {
    from_lane(ptx, "reada0", 4, 1, 16, "0");
    swizzle(ptx, "reada0", 1, 2);
    from_lane(ptx, "reada0", 0, 4, 64, "reada0");
    from_lane(ptx, "reada0", 7, 1, 4096, "reada0");
    put(ptx, "xor.b32 reada1, reada0, 32;");
    from_lane(ptx, "readb0", 4, 1, 16, "8192");
    from_lane(ptx, "readb0", 5, 2, 128, "readb0");
    swizzle(ptx, "readb0", 0, 3);
    from_lane(ptx, "readb0", 0, 4, 512, "readb0");
    for (int i = 1; i < 4; i++)
        put(ptx, "xor.b32 readb%d, readb0, %d;", i, 32 * i);
}

static void next_stage(Text *ptx, const char *stage) {
    put(ptx, "add.u32 %1$s, %1$s, %2$d; setp.eq.u32 p, %1$s, end; selp.u32 %1$s, $%3$d, %1$s, p;", stage, STAGE_BYTES,
        SHARED);
}

static void copy_step(Text *ptx) {
    put(ptx, "setp.gt.s32 p, uncopied, 0; sub.s32 uncopied, uncopied, 32;");
    for (const Side *side = sides; side < sides + COUNT_OF(sides); side++) {
        put(ptx, "add.u32 t, filling, to%c;", side->name);
        for (int i = 0; i < side->rounds; i++) {
            put(ptx, "@p cp.async.cg.shared.global [t+%d], [from%c%d], 16;", ROUND_BYTES * i, side->name, i);
            put(ptx, "add.u64 from%1$c%2$d, from%1$c%2$d, %3$s;", side->name, i, side->step);
        }
    }
    put(ptx, "cp.async.commit_group;");
    next_stage(ptx, "filling");
}

/* `half` is the first or the second 16 of a step. */
static void read_fragments(Text *ptx, int half) {
    for (int i = 0, at = 16 * half; i < 4; i++, at += 4) {
        put(ptx, "add.u32 t, reading, reada%d; ldmatrix.sync.aligned.m8n8.x4.shared.b16 {a%d,a%d,a%d,a%d}, [t+%d];",
            half, at, at + 1, at + 2, at + 3, 1024 * i);
        put(ptx,
            "add.u32 t, reading, readb%d; ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {b%d,b%d,b%d,b%d}, [t+%d];", i,
            at, at + 1, at + 2, at + 3, 8192 * half);
    }
}

static void multiply_fragments(Text *ptx, int half) {
    for (int cell = 0; cell < TILE_CELLS; cell += 4) {
        int a = 16 * half + cell / 32 * 4, b = 16 * half + cell / 4 % 8 * 2;
        put(ptx,
            "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {$%1$d,$%2$d,$%3$d,$%4$d}, {a%5$d,a%6$d,a%7$d,a%8$d}, "
            "{b%9$d,b%10$d}, {$%1$d,$%2$d,$%3$d,$%4$d};",
            cell, cell + 1, cell + 2, cell + 3, a, a + 1, a + 2, a + 3, b, b + 1);
    }
}

static Name assembly(Emitter *e) {
    Text text = {.arena = e->arena}, *ptx = &text;
    put(ptx, "{ .reg .pred p; .reg .b64 froma<4>, fromb<4>, down;");
    put(ptx, ".reg .b32 t, u, toa, tob, reada<2>, readb<4>, filling, reading, end, uncopied, left, a<32>, b<32>;");
    set_up_copies(ptx, &sides[0], A, A_STRIDE);
    set_up_copies(ptx, &sides[1], B, B_STRIDE);
    set_up_reads(ptx);
    put(ptx, "mul.wide.u32 down, $%d, 64; mov.u32 uncopied, $%d; mov.u32 left, uncopied;", B_STRIDE, DEPTH);
    put(ptx, "mov.u32 filling, $%d; mov.u32 reading, filling; add.u32 end, filling, %d;", SHARED, TILE_SHARED_BYTES);
    for (int cell = 0; cell < TILE_CELLS; cell++)
        put(ptx, "mov.f32 $%d, 0f00000000;", cell);
    for (int stage = 1; stage < STAGES; stage++)
        copy_step(ptx);
    put(ptx, "cp.async.wait_group %d; bar.sync 0;", STAGES - 2);
    read_fragments(ptx, 0);
    put(ptx, "step:");
    read_fragments(ptx, 1);
    copy_step(ptx);
    multiply_fragments(ptx, 0);
    put(ptx, "cp.async.wait_group %d; bar.sync 0;", STAGES - 2);
    next_stage(ptx, "reading");
    read_fragments(ptx, 0);
    multiply_fragments(ptx, 1);
    put(ptx, "sub.s32 left, left, 32; setp.gt.s32 p, left, 0; @p bra step;");
    put(ptx, "cp.async.wait_all; bar.sync 0; }");
    return text_string(ptx);
}

static Name cells_type(Emitter *e) {
    Text type = {.arena = e->arena};
    for (int cell = 0; cell < TILE_CELLS; cell++)
        text_printf(&type, "%s", cell ? ", float" : "{float");
    return named(e, "%s}", text_string(&type));
}

/* An operand is a base, a first index and a stride, and then two loads that only inform the analyses. */
static Name matrix(Emitter *e, Node *const *inputs) {
    Name bytes = value(e, "shl i64 %s, 1", value(e, "sext i32 %s to i64", operand(e, inputs[1], false)));
    return named(e, "i64 %s, i32 %s", value(e, "add i64 %s, %s", operand(e, inputs[0], false), bytes),
                 operand(e, inputs[2], false));
}

Name emit_tensor_operation(Emitter *e, const Node *node) {
    if (node->op == OP_TILE_CELL)
        return value(e, "extractvalue %s %s, %d", cells_type(e), operand(e, node->inputs[0], false),
                     (int)node->inputs[1]->value);
    Text constraints = {.arena = e->arena};
    for (int cell = 0; cell < TILE_CELLS; cell++)
        text_printf(&constraints, "=f,");
    Name a = matrix(e, node->inputs), b = matrix(e, node->inputs + 5);
    if (!strstr(text_string(&e->declarations), "@stages"))
        text_printf(&e->declarations, "@stages = external addrspace(3) global [0 x i8], align 128\n");
    Name shared = value(e, "ptrtoint ptr addrspace(3) @stages to i32");
    return value(
        e, "call %s asm sideeffect \"%s\", \"%sl,r,l,r,r,r,r,~{memory}\"(%s, %s, i32 %s, i32 %s, i32 %%lane) #0",
        cells_type(e), assembly(e), text_string(&constraints), a, b, operand(e, node->inputs[10], false), shared);
}
