#pragma once

#include "front/front.h"

Produced produce_tensor_operation(Compiler *c, Call *call);
