/* Decompresses the LLVM helper. The jar's own compression will not do for so large a file: java.util.zip works in JNI
 * critical sections, which before JDK 25 put off collections for long enough to make the heap grow. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

#include "jvm/jvm.h"

enum { CHUNK = 128 << 10 };

static bool decompress(ZSTD_DStream *stream, FILE *from, FILE *to, char *buffers) {
    size_t wanted = 1; /* 0 at the end of a frame */
    while (!feof(from) && !ferror(from)) {
        ZSTD_inBuffer in = {buffers, fread(buffers, 1, CHUNK, from)};
        while (in.pos < in.size) {
            ZSTD_outBuffer out = {buffers + CHUNK, CHUNK};
            wanted = ZSTD_decompressStream(stream, &out, &in);
            if (ZSTD_isError(wanted) || fwrite(out.dst, 1, out.pos, to) != out.pos)
                return false;
        }
    }
    return wanted == 0;
}

static FILE *open_path(JNIEnv *env, jbyteArray path, const char *mode) {
    char text[PATH_MAX] = "";
    (*env)->GetByteArrayRegion(env, path, 0, MIN((*env)->GetArrayLength(env, path), PATH_MAX - 1), (jbyte *)text);
    return caught(env) ? NULL : fopen(text, mode);
}

JNIEXPORT jboolean JNICALL Java_dev_bromo_agent_NativeFiles_decompress(JNIEnv *env, jclass self, jbyteArray source,
                                                                       jbyteArray target);

jboolean JNICALL Java_dev_bromo_agent_NativeFiles_decompress(JNIEnv *env, jclass self, jbyteArray source,
                                                             jbyteArray target) {
    (void)self;
    FILE *from = open_path(env, source, "re"), *to = open_path(env, target, "we");
    ZSTD_DStream *stream = ZSTD_createDStream();
    char *buffers = malloc(2 * (size_t)CHUNK);
    bool works = from && to && stream && buffers && decompress(stream, from, to, buffers);
    free(buffers);
    ZSTD_freeDStream(stream);
    if (from)
        fclose(from);
    return to && fclose(to) == 0 && works;
}
