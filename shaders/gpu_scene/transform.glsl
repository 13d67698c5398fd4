// Where an instance is.

#include "common/bindings.glsl"

// An instance's world transform. It is apart from the instance, since it changes far more often.
struct InstanceTransform {
    vec3 x;
    vec3 y;
    vec3 z;
    vec3 origin;
};
BUFFERS(InstanceTransform);
