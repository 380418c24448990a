/* MessageDigest.getInstance. Looking up a provider cannot compile, so the kernel clones a digest that the JDK has made
 * for it. The rest compiles from the provider's own Java. */
#include <ctype.h>

#include "front/compiler.h"

#define DIGESTS "java/util/stream/BromoDigests"

static bool read_static(Compiler *c, Class *class, const char *name, Value *result) {
    Field *field = class_resolve_field(class, name, NULL);
    return field ? get_static(c, field, result) : unsupported(c, "it calls MessageDigest.getInstance");
}

bool get_digest(Compiler *c, Call *call) {
    const char *algorithm = literal_text(c, call->arguments[0]);
    if (!algorithm)
        return unsupported(c, "it calls MessageDigest.getInstance with a name that is not a constant");
    char *name = arena_format(c->arena, "%s", algorithm);
    for (char *at = name; *at; at++)
        *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
    /* Until the program has asked for a provider, it may still choose which there are. */
    Value arguments[2];
    return read_static(c, c->classes->find(c->classes, NULL, "sun/security/jca/Providers"), "providerList",
                       arguments) &&
           read_static(c, c->classes->find(c->classes, NULL, DIGESTS), name, arguments + 1) &&
           invoke_named(c, DIGESTS, "copy", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;", arguments,
                        &call->result);
}
