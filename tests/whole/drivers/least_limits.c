// A Vulkan driver that passes everything to another, whose path is WRAPPED_DRIVER, but reports the least limits that
// Vulkan 1.3 guarantees: its table "Required Limits". The validation layer then holds the engine to those.

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_icd.h>

static PFN_vkGetPhysicalDeviceProperties2 real_properties;

static void *wrapped(const char *name) {
    return dlsym(dlopen(getenv("WRAPPED_DRIVER"), RTLD_NOW), name);
}

static void lower(VkPhysicalDeviceLimits *it) {
    it->maxImageDimension1D = it->maxImageDimension2D = it->maxImageDimensionCube = 4096;
    it->maxFramebufferWidth = it->maxFramebufferHeight = it->maxViewportDimensions[0] = it->maxViewportDimensions[1] = 4096;
    it->maxImageDimension3D = it->maxImageArrayLayers = it->maxFramebufferLayers = 256;
    it->maxUniformBufferRange = it->maxComputeSharedMemorySize = 16384;
    it->maxStorageBufferRange = 1 << 27;
    it->maxPushConstantsSize = it->maxComputeWorkGroupInvocations = 128;
    it->maxComputeWorkGroupSize[0] = it->maxComputeWorkGroupSize[1] = 128;
    it->maxComputeWorkGroupSize[2] = it->maxVertexOutputComponents = it->maxFragmentInputComponents = 64;
    it->maxComputeWorkGroupCount[0] = it->maxComputeWorkGroupCount[1] = it->maxComputeWorkGroupCount[2] = 65535;
    it->maxDrawIndirectCount = 65535;
    it->maxMemoryAllocationCount = 4096;
    it->maxSamplerAllocationCount = 4000;
    it->maxBoundDescriptorSets = it->maxColorAttachments = it->maxFragmentOutputAttachments = 4;
    it->maxDescriptorSetUniformBuffersDynamic = it->maxClipDistances = it->maxCombinedClipAndCullDistances = 8;
    it->minUniformBufferOffsetAlignment = it->minStorageBufferOffsetAlignment = 256;
}

static void properties_2(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *it) {
    real_properties(device, it);
    lower(&it->properties.limits);
}

static void properties(VkPhysicalDevice device, VkPhysicalDeviceProperties *it) {
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    properties_2(device, &all);
    *it = all.properties;
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    return ((PFN_vk_icdNegotiateLoaderICDInterfaceVersion)wrapped(__func__))(version);
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
    PFN_vk_icdGetInstanceProcAddr find = wrapped(__func__);
    if (!strncmp(name, "vk_icd", 6)) return NULL;
    if (instance) real_properties = (PFN_vkGetPhysicalDeviceProperties2)find(instance, "vkGetPhysicalDeviceProperties2");
    if (!strcmp(name, "vkGetPhysicalDeviceProperties")) return (PFN_vkVoidFunction)properties;
    if (!strcmp(name, "vkGetPhysicalDeviceProperties2")) return (PFN_vkVoidFunction)properties_2;
    return find(instance, name);
}
