/* Names a stream's site after the program's lambda, where a shared function runs the stream on its behalf. */
#pragma once

#include "jvm/jvm.h"
#include "runtime/site.h"

/* `caller` ended the stream, and `parts` has the classes of its functions, best name first. Gives the lambda to name
 * the site by; its source is null if the caller's name will do. */
SiteName site_name_from_lambdas(JNIEnv *env, Arena *arena, const SiteName *caller, jobjectArray parts);
