/* OP_TILE_PRODUCT, as PTX. Four warps each take a quarter of the tile, as 4 by 8 fragments of 16 by 8 cells. Steps of
 * 32 along the depth go through three stages of shared memory, so two are on their way while one is multiplied. Each
 * 16-byte chunk of a row is moved by some bits of the row's number, so that eight rows lie in different banks. */
#include <stdio.h>

#include "target/llvm/emitter.h"

enum { STAGES = 3, STAGE_BYTES = TILE_SHARED_BYTES / STAGES, COPIES = 4 };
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

static void set_up_copies(Text *ptx, const char *side, int base, int stride, int chunk_bits) {
    char to[8];
    snprintf(to, sizeof to, "to%s", side);
    from_lane(ptx, to, 0, 7, 16, *side == 'a' ? "0" : "8192");
    swizzle(ptx, to, *side == 'a' ? 3 : 4, *side == 'a' ? 2 : 3);
    put(ptx, "shr.u32 u, $%d, %d; mul.lo.u32 u, u, $%d;", LANE, chunk_bits, stride);
    from_lane(ptx, "u", 0, chunk_bits, 8, "u");
    put(ptx, "mad.wide.u32 from%s0, u, 2, $%d;", side, base);
    for (int i = 1; i < COPIES; i++)
        put(ptx, "mad.wide.u32 from%s%d, $%d, %d, from%s0;", side, i, stride, i * (256 >> chunk_bits), side);
}

static void set_up_reads(Text *ptx) {
    from_lane(ptx, "reada0", 4, 1, 16, "0");
    swizzle(ptx, "reada0", 1, 2);
    from_lane(ptx, "reada0", 0, 4, 64, "reada0");
    from_lane(ptx, "reada0", 6, 1, 4096, "reada0");
    put(ptx, "xor.b32 reada1, reada0, 32;");
    from_lane(ptx, "readb0", 4, 1, 16, "8192");
    from_lane(ptx, "readb0", 5, 1, 128, "readb0");
    swizzle(ptx, "readb0", 0, 3);
    from_lane(ptx, "readb0", 0, 4, 256, "readb0");
    for (int i = 1; i < 4; i++)
        put(ptx, "xor.b32 readb%d, readb0, %d;", i, 32 * i);
}

static void next_stage(Text *ptx, const char *stage) {
    put(ptx, "add.u32 %1$s, %1$s, %2$d; setp.eq.u32 p, %1$s, end; selp.u32 %1$s, $%3$d, %1$s, p;", stage, STAGE_BYTES,
        SHARED);
}

static void copy_step(Text *ptx) {
    put(ptx, "setp.gt.s32 p, uncopied, 0; sub.s32 uncopied, uncopied, 32;");
    for (const char *side = "ab"; *side; side++) {
        put(ptx, "add.u32 t, filling, to%c;", *side);
        for (int i = 0; i < COPIES; i++) {
            put(ptx, "@p cp.async.cg.shared.global [t+%d], [from%c%d], 16;", 2048 * i, *side, i);
            put(ptx, "add.u64 from%1$c%2$d, from%1$c%2$d, %3$s;", *side, i, *side == 'a' ? "64" : "down");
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
            at, at + 1, at + 2, at + 3, 4096 * half);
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
    set_up_copies(ptx, "a", A, A_STRIDE, 2);
    set_up_copies(ptx, "b", B, B_STRIDE, 4);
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
    Name shared = value(e, "ptrtoint ptr addrspace(3) @shared%d to i32", (int)node->inputs[11]->value);
    return value(
        e, "call %s asm sideeffect \"%s\", \"%sl,r,l,r,r,r,r,~{memory}\"(%s, %s, i32 %s, i32 %s, i32 %%lane) #0",
        cells_type(e), assembly(e), text_string(&constraints), a, b, operand(e, node->inputs[10], false), shared);
}
