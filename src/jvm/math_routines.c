/* HotSpot's interpreter and both of its compilers call one generated routine for each function that is an intrinsic,
 * and JVMTI lists those routines. Nothing promises that, so a routine is used only once it has given Math's own
 * results. */
#include "jvm/math_routines.h"

#include <math.h>
#include <pthread.h>
#include <strings.h>

#include "base/map.h"
#include "jvm/jvm.h"

/* Two implementations differ for some percent of their inputs. */
enum { SAMPLES = 2000 };

typedef struct {
    const char *name;
    void *generated;
    bool is_checked;
    MathRoutine routine;
} Function;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Function functions[] = {{"exp"},  {"expm1"}, {"log"},   {"log10"}, {"log1p"}, {"pow"},
                               {"cbrt"}, {"hypot"}, {"sin"},   {"cos"},   {"tan"},   {"asin"},
                               {"acos"}, {"atan"},  {"atan2"}, {"sinh"},  {"cosh"},  {"tanh"}};

/* The routine for exp is libmExp up to JDK 24, and then dexp. */
static void JNICALL note_routine(jvmtiEnv *jvmti, const char *name, const void *address, jint length) {
    (void)jvmti, (void)length;
    const char *plain = starts_with(name, "libm") ? name + strlen("libm") : *name == 'd' ? name + 1 : "";
    for (Function *function = functions; function < functions + COUNT_OF(functions); function++)
        if (strcasecmp(plain, function->name) == 0)
            function->generated = (void *)address;
}

static void list_routines(void) {
    jvmtiEnv *jvmti;
    if ((*java.vm)->GetEnv(java.vm, (void **)&jvmti, JVMTI_VERSION_11) != 0)
        return;
    jvmtiEventCallbacks callbacks = {.DynamicCodeGenerated = note_routine};
    if (!(*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) &&
        !(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL))
        (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    (*jvmti)->DisposeEnvironment(jvmti);
}

/* Between 2^-6 and 2^6; negative for one in four. */
static double sample(uint64_t index) {
    uint64_t bits = hash_combine(0, index);
    return ldexp((double)(bits >> 11), (int)(bits % 12) - 58) * (index % 4 ? 1 : -1);
}

static bool same_result(double x, double y) {
    return isnan(x) ? isnan(y) : x == y && signbit(x) == signbit(y);
}

static MathRoutine identify(JNIEnv *env, const Method *method, void *generated) {
    jclass math = (*env)->FindClass(env, "java/lang/Math");
    jclass strict = caught(env) ? NULL : (*env)->FindClass(env, "java/lang/StrictMath");
    jmethodID strict_method =
        caught(env) || !strict ? NULL : (*env)->GetStaticMethodID(env, strict, method->name, method->descriptor);
    if (caught(env) || !strict_method)
        return (MathRoutine){0};
    bool matches = true;
    for (uint64_t i = 0; i < SAMPLES && matches; i++) {
        double x = sample(i), y = sample(SAMPLES + 3 * i);
        double own = generated ? ((double (*)(double, double))generated)(x, y)
                               : (*env)->CallStaticDoubleMethod(env, strict, strict_method, x, y);
        matches = !caught(env) && same_result(own, (*env)->CallStaticDoubleMethod(env, math, method->handle, x, y));
        matches &= !caught(env);
    }
    (*env)->DeleteLocalRef(env, math);
    (*env)->DeleteLocalRef(env, strict);
    return matches ? (MathRoutine){!generated, generated} : (MathRoutine){0};
}

bool jvm_math_routine(const Method *method, MathRoutine *routine) {
    if (!class_is(method->owner, "java/lang/Math"))
        return false;
    static pthread_once_t listed = PTHREAD_ONCE_INIT;
    for (Function *function = functions; function < functions + COUNT_OF(functions); function++) {
        if (!same_text(function->name, method->name))
            continue;
        pthread_once(&listed, list_routines);
        pthread_mutex_lock(&lock);
        if (!function->is_checked)
            function->routine = identify(current_env(), method, function->generated);
        function->is_checked = true;
        *routine = function->routine;
        pthread_mutex_unlock(&lock);
        return true;
    }
    return false;
}
