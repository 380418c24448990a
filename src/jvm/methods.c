/* Names the methods and positions of stack frames, without describing their whole classes. */
#include "jvm/nests.h"

static const char *adopt(Arena *arena, char *text) {
    const char *copy = arena_string(arena, text, strlen(text));
    (*java.jvmti)->Deallocate(java.jvmti, (unsigned char *)text);
    return copy;
}

MethodName describe_method(JNIEnv *env, Arena *arena, jmethodID method, jclass *owner) {
    jvmtiEnv *jvmti = java.jvmti;
    char *signature, *name, *descriptor;
    jobject loader;
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, method, owner) || (*jvmti)->GetClassLoader(jvmti, *owner, &loader) ||
        (*jvmti)->GetClassSignature(jvmti, *owner, &signature, NULL))
        bail(arena, STATUS_TRANSIENT, "a class has been unloaded");
    const char *class = adopt(arena, signature);
    (*env)->DeleteLocalRef(env, loader);
    if ((*jvmti)->GetMethodName(jvmti, method, &name, &descriptor, NULL))
        bail(arena, STATUS_TRANSIENT, "a class has been redefined");
    return (MethodName){arena_string(arena, class + 1, strlen(class) - 2), adopt(arena, name), adopt(arena, descriptor),
                        !loader};
}

const char *describe_position(Arena *arena, jclass owner, const MethodName *name, jmethodID method, int64_t pc) {
    jvmtiEnv *jvmti = java.jvmti;
    char *text;
    const char *file = (*jvmti)->GetSourceFileName(jvmti, owner, &text) ? name->class : adopt(arena, text);
    jint count = 0;
    jvmtiLineNumberEntry *lines = NULL, best = {-1};
    (*jvmti)->GetLineNumberTable(jvmti, method, &count, &lines);
    for (jint i = 0; i < count; i++)
        best = lines[i].start_location <= pc && lines[i].start_location > best.start_location ? lines[i] : best;
    (*jvmti)->Deallocate(jvmti, (unsigned char *)lines);
    return arena_format(arena, "%s:%d", file, best.line_number);
}
