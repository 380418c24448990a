#include "classfile/class_file.h"

#include "base/text.h"
#include "classfile/bytecode.h"

enum { POOL_COUNT_OFFSET = 8 };

/* Skips a list of attributes, and gives a reader of the one named `wanted`: an empty one if there is none. */
static Reader find_attribute(Reader *reader, const ConstantPool *pool, const char *wanted) {
    Reader found = {.arena = reader->arena};
    for (uint32_t count = read_u2(reader); count > 0; count--) {
        const char *name = pool_utf8(pool, read_u2(reader));
        const uint8_t *start = read_bytes(reader, read_u4(reader));
        if (same_text(name, wanted))
            found = (Reader){reader->arena, start, reader->at};
    }
    return found;
}

static void read_members(Reader *reader, ClassFile *file) {
    for (uint32_t count = read_u2(reader); count > 0; count--) {
        const uint8_t *header = read_bytes(reader, 6);
        Reader code = find_attribute(reader, &file->pool, "Code");
        if (!code.at)
            continue;
        MethodBody method = {.name = pool_utf8(&file->pool, u2_at(header + 2)),
                             .descriptor = pool_utf8(&file->pool, u2_at(header + 4))};
        read_bytes(&code, 4);
        method.code_length = read_u4(&code);
        method.code = read_bytes(&code, method.code_length);
        vec_push(reader->arena, &file->methods, method);
    }
}

ClassFile class_file_read(Arena *arena, const uint8_t *bytes, size_t size) {
    Reader reader = {arena, bytes, bytes + size};
    ClassFile file = {.bytes = bytes, .size = size};
    read_bytes(&reader, POOL_COUNT_OFFSET);
    file.pool = pool_read(&reader, read_u2(&reader));
    file.pool_end = read_bytes(&reader, 6);
    read_bytes(&reader, (size_t)2 * read_u2(&reader));
    read_members(&reader, &file); /* fields, which have no code */
    read_members(&reader, &file);
    Reader table = find_attribute(&reader, &file.pool, "BootstrapMethods");
    for (uint32_t count = table.at ? read_u2(&table) : 0; count > 0; count--) {
        Bootstrap bootstrap = {.handle = read_u2(&table)};
        bootstrap.argument_count = read_u2(&table);
        bootstrap.arguments = read_bytes(&table, (size_t)2 * bootstrap.argument_count);
        vec_push(arena, &file.bootstraps, bootstrap);
    }
    return file;
}

typedef struct {
    Arena *arena;
    Vec(uint8_t) bytes;
    uint32_t next_index;
} PoolWriter;

static void put_u2(uint8_t *at, size_t value) {
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
}

static uint32_t add_constant(PoolWriter *writer, ConstantTag tag, size_t first, const void *rest, size_t rest_size) {
    vec_reserve(writer->arena, &writer->bytes, writer->bytes.count + 3 + rest_size);
    uint8_t *at = writer->bytes.items + writer->bytes.count;
    at[0] = (uint8_t)tag;
    put_u2(at + 1, first);
    memcpy(at + 3, rest, rest_size);
    writer->bytes.count += (uint32_t)(3 + rest_size);
    return writer->next_index++;
}

static uint32_t add_utf8(PoolWriter *writer, const char *text) {
    return add_constant(writer, CONSTANT_UTF8, strlen(text), text, strlen(text));
}

static uint32_t add_pair(PoolWriter *writer, ConstantTag tag, uint32_t first, uint32_t second) {
    uint8_t rest[2];
    put_u2(rest, second);
    return add_constant(writer, tag, first, rest, sizeof rest);
}

/* `copy` is the file's bytes, to be patched. Returns how many calls matched. */
static unsigned redirect_in(const ClassFile *file, const MethodBody *method, const char *callee, PoolWriter *writer,
                            uint32_t owner, uint8_t *copy) {
    unsigned matches = 0;
    for (Instruction call = {0}; call.next < method->code_length;) {
        call = bytecode_decode(writer->arena, method->code, method->code_length, call.next);
        if (call.opcode != BC_INVOKEVIRTUAL && call.opcode != BC_INVOKEINTERFACE)
            continue;
        MemberReference old = pool_member(&file->pool, (uint32_t)call.operand);
        if (!same_text(old.name, callee) || *old.descriptor != '(')
            continue;
        const char *receiver = pool_text(&file->pool, old.owner, CONSTANT_CLASS);
        uint32_t name = add_utf8(writer, callee);
        uint32_t type = add_utf8(writer, arena_format(writer->arena, "(L%s;%s", receiver, old.descriptor + 1));
        uint8_t *at = copy + (method->code - file->bytes) + call.pc;
        memset(at, BC_NOP, call.next - call.pc);
        at[0] = BC_INVOKESTATIC;
        put_u2(at + 1, add_pair(writer, CONSTANT_METHOD, owner, add_pair(writer, CONSTANT_NAME_AND_TYPE, name, type)));
        matches++;
    }
    return matches;
}

uint8_t *class_file_redirect(const ClassFile *file, const char *new_owner, const Redirection *redirections,
                             size_t count, size_t *size) {
    Arena *arena = file->pool.arena;
    PoolWriter writer = {.arena = arena, .next_index = file->pool.count};
    uint32_t owner = add_constant(&writer, CONSTANT_CLASS, add_utf8(&writer, new_owner), "", 0);
    uint8_t *copy = arena_copy(arena, file->bytes, file->size);
    for (const Redirection *redirection = redirections; redirection < redirections + count; redirection++) {
        unsigned matches = 0;
        vec_each (method, &file->methods)
            if (same_text(method->name, redirection->caller))
                matches += redirect_in(file, method, redirection->callee, &writer, owner, copy);
        if (matches != 1)
            bail(arena, STATUS_UNSUPPORTED, "%s calls %s %u times", redirection->caller, redirection->callee, matches);
    }
    if (writer.next_index > UINT16_MAX)
        bail(arena, STATUS_UNSUPPORTED, "the constant pool is full");
    put_u2(copy + POOL_COUNT_OFFSET, writer.next_index);
    size_t head = (size_t)(file->pool_end - file->bytes);
    *size = file->size + writer.bytes.count;
    uint8_t *patched = arena_alloc(arena, *size);
    memcpy(patched, copy, head);
    memcpy(patched + head, writer.bytes.items, writer.bytes.count);
    memcpy(patched + head + writer.bytes.count, copy + head, file->size - head);
    return patched;
}
