/* Finds out how this JVM computes Math's inexact functions, so that a kernel can give the same bits. */
#pragma once

#include "front/classes.h"

/* As ClassSource.math_routine. */
bool jvm_math_routine(const Method *method, MathRoutine *routine);
