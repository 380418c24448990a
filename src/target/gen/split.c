/* Cuts each step into instructions whose operands fit two registers, and gives those their regions. */
#include "target/gen/routine.h"

static uint32_t piece_size(const Routine *r, const Instruction *in) {
    uint32_t size = in->size;
    if (in->opcode == GEN_MATH && !has_extensions(in))
        size = MIN(size, r->generation->integer_division_channels);
    operand_each (operand, in)
        size = MIN(size, 2 * REGISTER_BYTES / (type_bytes(operand->type) * MAX(operand->stride, 1)));
    return size;
}

static void set_source_region(const Instruction *in, Operand *source) {
    uint32_t stride = in->size == 1 ? 0 : source->stride;
    bool has_rows = stride == 1 && opcode_info[in->opcode].format == FORMAT_BASIC;
    source->width = has_rows ? MIN(in->size, REGISTER_BYTES / type_bytes(source->type)) : 1;
    source->vertical = has_rows ? source->width : stride;
    source->stride = has_rows;
}

static void cut_operand(const Instruction *piece, Operand *operand, uint32_t channel) {
    if (operand->file == FILE_GENERAL) {
        uint32_t offset = channel_offset(operand, channel);
        operand->number += offset / REGISTER_BYTES;
        operand->offset = offset % REGISTER_BYTES;
    }
    if (is_send(piece))
        *operand = (Operand){operand->file, GEN_UD, operand->number};
    if (operand == &piece->destination) {
        operand->stride = MAX(operand->stride, 1);
        operand->width = 0;
    } else {
        set_source_region(piece, operand);
    }
}

void split_steps(Routine *r) {
    StepVec pieces = {0};
    vec_reserve(r->arena, &pieces, (size_t)r->steps.count * r->lanes / 8);
    vec_each (step, &r->steps) {
        if (step->label) {
            vec_push(r->arena, &pieces, *step);
            continue;
        }
        uint32_t size = is_send(&step->in) ? step->in.size : piece_size(r, &step->in);
        for (uint32_t channel = 0; channel < step->in.size; channel += size) {
            Step piece = *step;
            piece.in.size = size;
            piece.in.first += channel;
            operand_each (operand, &piece.in)
                cut_operand(&piece.in, operand, channel);
            vec_push(r->arena, &pieces, piece);
        }
    }
    r->steps = pieces;
}
