/* Source lines as LLVM's debug locations, which become .loc directives in PTX, for Nsight. */
#include "target/llvm/emitter.h"

/* Metadata from FIRST_LINE_TAG on: these, and then one for each of the graph's lines. */
enum { UNIT = FIRST_LINE_TAG, KERNEL, KERNEL_FILE, VERSION, NO_LINE, FIRST_LINE };

static Name escaped(Emitter *e, const char *name) {
    Text text = {.arena = e->arena};
    /* The name goes on into PTX, which takes only printable ASCII. */
    for (const char *at = name; *at; at++)
        text_printf(&text, "%c", *at < ' ' || *at > '~' || *at == '"' || *at == '\\' ? '_' : *at);
    return text_string(&text);
}

Name begin_lines(Emitter *e) {
    if (e->target != TARGET_PTX || !e->graph->lines.count)
        return "";
    text_printf(
        &e->declarations,
        "!llvm.dbg.cu = !{!%1$d}\n!llvm.module.flags = !{!%4$d}\n"
        "!%1$d = distinct !DICompileUnit(language: DW_LANG_Java, file: !%3$d, emissionKind: DebugDirectivesOnly)\n"
        "!%2$d = distinct !DISubprogram(name: \"run\", file: !%3$d, type: !DISubroutineType(types: !{}), "
        "spFlags: DISPFlagDefinition, unit: !%1$d)\n"
        "!%3$d = !DIFile(filename: \"%6$s\", directory: \"\")\n"
        "!%4$d = !{i32 2, !\"Debug Info Version\", i32 3}\n!%5$d = !DILocation(line: 0, scope: !%2$d)\n",
        UNIT, KERNEL, KERNEL_FILE, VERSION, NO_LINE, escaped(e, e->graph->lines.items->file));
    e->location = named(e, ", !dbg !%d", NO_LINE);
    e->described_lines = arena_array(e->arena, bool, e->graph->lines.count);
    return named(e, " !dbg !%d", KERNEL);
}

void move_to_line(Emitter *e, const Node *node) {
    const SourceLine *line = *e->location ? source_line_of(e->graph, node) : NULL;
    /* A node that a pass made counts with whatever came before it. */
    if (!line)
        return;
    uint32_t index = (uint32_t)(line - e->graph->lines.items);
    if (!e->described_lines[index])
        text_printf(&e->declarations,
                    "!%u = !DILocation(line: %u, scope: !DILexicalBlockFile(scope: !%d, discriminator: 0, "
                    "file: !DIFile(filename: \"%s\", directory: \"\")))\n",
                    FIRST_LINE + index, line->line, KERNEL, escaped(e, line->file));
    e->described_lines[index] = true;
    e->location = named(e, ", !dbg !%u", FIRST_LINE + index);
}
