/* An OpenCL layer that makes PoCL look like another device. DISGUISE holds words for the ways in which it differs.
 * Mapping fails unless memory is "coarse", and so does copying if it is "uncopied". */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "failures.h"

#define EXPORTED __attribute__((visibility("default")))

static cl_icd_dispatch real, disguised;

static bool is(const char *word) {
    const char *words = getenv("DISGUISE");
    return words && strstr(words, word);
}

static void hide_bits(void *value, const char *word, cl_bitfield bits) {
    *(cl_bitfield *)value &= is(word) ? ~bits : ~(cl_bitfield)0;
}

static cl_int get_device_info(cl_device_id device, cl_device_info property, size_t size, void *value, size_t *needed) {
    cl_int result = real.clGetDeviceInfo(device, property, size, value, needed);
    if (result != CL_SUCCESS || !value)
        return result;
    if (property == CL_DEVICE_DOUBLE_FP_CONFIG)
        hide_bits(value, "no-doubles", ~(cl_bitfield)0);
    if (property == CL_DEVICE_SINGLE_FP_CONFIG) {
        hide_bits(value, "no-denormals", CL_FP_DENORM);
        hide_bits(value, "inexact", CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    }
    if (property == CL_DEVICE_SVM_CAPABILITIES) {
        hide_bits(value, "no-svm", ~(cl_bitfield)0);
        hide_bits(value, "coarse", CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
    }
    if (property == CL_DEVICE_EXTENSIONS && is("no-long-atomics"))
        *(char *)value = '\0';
    if (property == CL_DEVICE_HOST_UNIFIED_MEMORY && is("discrete"))
        *(cl_bool *)value = CL_FALSE;
    if (property == CL_DEVICE_TYPE && is("gpu"))
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (property == CL_DEVICE_VENDOR_ID && is("nvidia"))
        *(cl_uint *)value = 0x10DE;
    if (property == CL_DEVICE_MAX_MEM_ALLOC_SIZE && is("full"))
        *(cl_ulong *)value = 0;
    return result;
}

static cl_int refuse(void) {
    return CL_INVALID_OPERATION;
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret) {
    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof(cl_layer_api_version)))
        return CL_INVALID_VALUE;
    if (param_value)
        *(cl_layer_api_version *)param_value = CL_LAYER_API_VERSION_100;
    if (param_value_size_ret)
        *param_value_size_ret = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
                            const cl_icd_dispatch **layer_dispatch_ret) {
    size_t known = sizeof real / sizeof(void *);
    *num_entries_ret = num_entries < known ? num_entries : (cl_uint)known;
    memcpy(&real, target_dispatch, *num_entries_ret * sizeof(void *));
    disguised = real;
    disguised.clGetDeviceInfo = get_device_info;
    if (is("uncopied"))
        disguised.clEnqueueSVMMemcpy = (cl_api_clEnqueueSVMMemcpy)(void *)refuse;
    if (!is("coarse"))
        disguised.clEnqueueSVMMap = (cl_api_clEnqueueSVMMap)(void *)refuse;
    if (is("broken"))
        disguised.clEnqueueNDRangeKernel = (cl_api_clEnqueueNDRangeKernel)(void *)refuse;
    add_failures(&disguised);
    *layer_dispatch_ret = &disguised;
    return CL_SUCCESS;
}
