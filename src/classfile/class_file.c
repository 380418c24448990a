#include "classfile/class_file.h"

#include "base/text.h"
#include "classfile/bytecode.h"
#include "classfile/writer.h"

/* Skips a list of attributes, and gives a reader of the one named `wanted`: an empty one if there is none. */
static Reader find_attribute(Reader *reader, const ConstantPool *pool, const char *wanted) {
    Reader found = {.arena = reader->arena};
    for (uint32_t count = read_u2(reader); count > 0; count--) {
        const uint8_t *name = pool_entry(pool, read_u2(reader), CONSTANT_UTF8);
        const uint8_t *start = read_bytes(reader, read_u4(reader));
        if (u2_at(name) == strlen(wanted) && memcmp(name + 2, wanted, u2_at(name)) == 0)
            found = (Reader){reader->arena, start, reader->at};
    }
    return found;
}

static void read_members(Reader *reader, ClassFile *file) {
    for (uint32_t count = read_u2(reader); count > 0; count--) {
        const uint8_t *header = read_bytes(reader, 6);
        Reader attributes = *reader, code = find_attribute(reader, &file->pool, "Code");
        if (!code.at)
            continue;
        MethodBody method = {.name = pool_utf8(&file->pool, u2_at(header + 2)),
                             .descriptor = pool_descriptor(&file->pool, u2_at(header + 4), true),
                             .modifiers = u2_at(header),
                             .attribute = code,
                             .annotations = find_attribute(&attributes, &file->pool, "RuntimeVisibleAnnotations")};
        read_bytes(&code, 4);
        method.code_length = read_u4(&code);
        method.code = read_bytes(&code, method.code_length);
        for (uint32_t handlers = read_u2(&code); handlers > 0; handlers--) {
            const uint8_t *at = read_bytes(&code, HANDLER_SIZE);
            vec_push(reader->arena, &method.handlers,
                     (Handler){u2_at(at), u2_at(at + 2), u2_at(at + 4), u2_at(at + 6)});
        }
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
    Reader source = find_attribute(&reader, &file.pool, "SourceFile");
    file.source_file = source.at ? pool_utf8(&file.pool, read_u2(&source)) : NULL;
    return file;
}

const MethodBody *class_file_method(const ClassFile *file, const char *name, const char *descriptor) {
    vec_each (method, &file->methods)
        if (same_text(method->name, name) && same_text(method->descriptor, descriptor))
            return method;
    return NULL;
}

const char *class_file_name(const ClassFile *file) {
    return pool_text(&file->pool, class_file_self(file), CONSTANT_CLASS);
}

Reader method_code_attribute(const ClassFile *file, const MethodBody *method, const char *name) {
    Reader reader = {file->pool.arena, method->code + method->code_length, method->attribute.end};
    read_bytes(&reader, (size_t)HANDLER_SIZE * read_u2(&reader));
    return find_attribute(&reader, &file->pool, name);
}

uint32_t method_first_line(const ClassFile *file, const MethodBody *method) {
    Reader lines = method_code_attribute(file, method, "LineNumberTable");
    return lines.at && read_u2(&lines) ? u2_at(read_bytes(&lines, 4) + 2) : 0;
}

static bool skip_annotation(Reader *reader, const ConstantPool *pool, const char *wanted, int depth);

/* JVMS 4.7.16.1 */
static void skip_element_value(Reader *reader, const ConstantPool *pool, int depth) {
    if (depth == 0)
        bail(reader->arena, STATUS_UNSUPPORTED, "annotations nest too deeply");
    uint8_t tag = *read_bytes(reader, 1);
    if (tag == '@')
        skip_annotation(reader, pool, "", depth - 1);
    else if (tag == '[')
        for (uint32_t count = read_u2(reader); count > 0; count--)
            skip_element_value(reader, pool, depth - 1);
    else
        read_bytes(reader, tag == 'e' ? 4 : 2);
}

/* Returns whether it is of the type `wanted`. */
static bool skip_annotation(Reader *reader, const ConstantPool *pool, const char *wanted, int depth) {
    bool matches = same_text(pool_utf8(pool, read_u2(reader)), wanted);
    for (uint32_t count = read_u2(reader); count > 0; count--) {
        read_u2(reader);
        skip_element_value(reader, pool, depth);
    }
    return matches;
}

bool method_has_annotation(const ClassFile *file, const MethodBody *method, const char *type) {
    enum { MAX_DEPTH = 50 };
    Reader reader = method->annotations;
    for (uint32_t count = reader.at ? read_u2(&reader) : 0; count > 0; count--)
        if (skip_annotation(&reader, &file->pool, type, MAX_DEPTH))
            return true;
    return false;
}

/* `copy` is the file's bytes, to be patched. Returns how many calls matched. */
static unsigned redirect_in(const MethodBody *method, const char *callee, PoolWriter *pool, uint32_t owner,
                            uint8_t *copy) {
    const ClassFile *file = pool->file;
    Arena *arena = file->pool.arena;
    unsigned matches = 0;
    for (Instruction call = {0}; call.next < method->code_length;) {
        call = bytecode_decode(arena, method->code, method->code_length, call.next);
        if (call.opcode != BC_INVOKEVIRTUAL && call.opcode != BC_INVOKEINTERFACE)
            continue;
        MemberReference old = pool_member(&file->pool, (uint32_t)call.operand);
        if (!same_text(old.name, callee) || *old.descriptor != '(')
            continue;
        const char *receiver = pool_text(&file->pool, old.owner, CONSTANT_CLASS);
        uint8_t *at = copy + (method->code - file->bytes) + call.pc;
        memset(at, BC_NOP, call.next - call.pc);
        at[0] = BC_INVOKESTATIC;
        put_u2(at + 1, add_method(pool, owner, callee, arena_format(arena, "(L%s;%s", receiver, old.descriptor + 1)));
        matches++;
    }
    return matches;
}

uint8_t *class_file_redirect(const ClassFile *file, const char *new_owner, const Redirection *redirections,
                             size_t count, size_t *size) {
    Arena *arena = file->pool.arena;
    PoolWriter pool = pool_writer(file);
    uint32_t owner = add_class(&pool, new_owner);
    uint8_t *copy = arena_copy(arena, file->bytes, file->size);
    for (const Redirection *redirection = redirections; redirection < redirections + count; redirection++) {
        unsigned matches = 0;
        vec_each (method, &file->methods)
            if (same_text(method->name, redirection->caller))
                matches += redirect_in(method, redirection->callee, &pool, owner, copy);
        if (matches != 1)
            bail(arena, STATUS_UNSUPPORTED, "%s calls %s %u times", redirection->caller, redirection->callee, matches);
    }
    size_t head = (size_t)(file->pool_end - file->bytes);
    return finish_class_file(&pool, copy + head, file->size - head, size);
}
