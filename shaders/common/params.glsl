// How a shader gets its arguments. The build turns each shader's PARAMS block into a Rust struct:
//
//   IN(T) name;       &BufferHandle<T>, read as name.at[i]
//   OUT(T), INOUT(T)  &mut BufferHandle<T>
//   ATOMIC(T)         Likewise, for atomics whose order does not matter. Such passes need no barrier between them
//   Texture name;     &ImageHandle
//   Storage name;     &mut ImageHandle. Either may be an array
//
// Anything else is passed by value. A game's own programs get this file too: see `docs/extending.md`.
// A struct that holds a buffer should end on a multiple of eight bytes, as Metal pads it to one.
// A line that starts with `EXPORT uint` is a constant in both languages.

#extension GL_ARB_gpu_shader_int64 : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_EXT_scalar_block_layout : require
#ifdef COMPUTE
#extension GL_KHR_shader_subgroup_ballot : require
#endif
#ifdef RAY_QUERIES
#extension GL_EXT_ray_query : require
#endif

// Zero unless the device is a CPU, whose threads are the lanes of vector registers.
layout(constant_id = 1) const uint CPU_CORES = 0;
#define IS_SOFTWARE (CPU_CORES != 0)

#define PARAMS layout(set = 1, binding = 0, scalar) uniform Params
#define EXPORT const

#define IN(T) T##In
#define OUT(T) T##Out
#define INOUT(T) T##InOut
#define ATOMIC(T) T##Atomic

// A draw has one of these lines for each way in which it is used, so that its pipelines can be precompiled: the formats of
// colour and depth, which may be NONE or SCREEN, or several joined by `+`; the samples; and a `BlendDepthState`.
#define TARGET(color, depth, samples, state)
// A program that only bakes use has this line, and is not precompiled.
#define OFFLINE
// A program with this line is compiled again with several users' shaders in it, and picks among them by the material.
#define JOINS_USERS_SHADERS
// One with this line is compiled again with RAY_QUERIES defined, for the devices that have them.
#define CASTS_RAYS

#define REFERENCE layout(buffer_reference, buffer_reference_align = 4, scalar) restrict
// Lets buffers hold T.
#define BUFFERS(T)                                       \
    REFERENCE readonly buffer T##In { T at[]; };         \
    REFERENCE writeonly buffer T##Out { T at[]; };       \
    REFERENCE coherent buffer T##Atomic { T at[]; };     \
    REFERENCE buffer T##InOut { T at[]; }

BUFFERS(uint);
BUFFERS(uvec2);
BUFFERS(vec2);
BUFFERS(vec4);

// As `gl_LocalInvocationIndex`, which costs a CPU two divisions for each thread.
#define local_index() (IS_SOFTWARE ? gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID : gl_LocalInvocationIndex)

// A thread's place in a `Dispatch::Row`.
#define thread_index() ((gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * gl_WorkGroupSize.x + local_index())

// Load balancing. Lavapipe gives each core one run of a dispatch's groups, so one may get the sky and another the ground.
// This renumbers them, so that the cores take turns.
uint interleaved(uint group, uint groups) {
    uint run = max(groups / max(CPU_CORES, 1), 1);
    return group < run * CPU_CORES && groups >= CPU_CORES ? group % run * CPU_CORES + group / run : group;
}

// With that: a group's place in a row, a thread's, and a group's in a grid.
#define row_group() interleaved(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x, gl_NumWorkGroups.x * gl_NumWorkGroups.y)
#define row_thread() (row_group() * gl_WorkGroupSize.x + local_index())
#define grid_group() uvec2(gl_WorkGroupID.x, interleaved(gl_WorkGroupID.y, gl_NumWorkGroups.y))
