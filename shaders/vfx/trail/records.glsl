// Trails and the strokes of paths. Each is an extrusion: a ring buffer of knots, along which a template mesh is bent.
// It has an instance and a mesh record after all the others, so every pass takes it for a mesh like any other.

#include "common/curve.glsl"
#include "gpu_scene/records.glsl"

// A trail's clock wraps round, and differences on it stay exact.
EXPORT uint TICKS_A_SECOND = 16384u;

// A record of zeros.
const uint EXTRUSION_FREE = 0;
EXPORT uint EXTRUSION_LAYING = 1u;
// A trail that is paused, hidden or left behind.
EXPORT uint EXTRUSION_IDLE = 2u;
// The CPU writes its knots.
EXPORT uint EXTRUSION_PATH = 3u;

EXPORT uint SECTION_FACING = 0u;
EXPORT uint SECTION_FIXED = 1u;
EXPORT uint SECTION_TUBE = 2u;

struct Knot {
    vec3 position;
    // Packed directions: ahead, and the section's +X.
    uint tangent;
    uint side;
    // A trail's has the tick when it was laid. A path's has the bits of its place on the curves.
    uint born;
    float distance;
    // Zero in the body. Else the ring of a cap, counted from 1: positive at an end, and negative at a start.
    int cap;
};
BUFFERS(Knot);

struct Extrusion {
    uint kind;
    uint section;
    // Its mesh is the template.
    Instance instance;
    uint around;
    uint cap_rings;
    // The rings before the first knot's.
    uint lead;
    // Its own streams in the geometry buffer, and its range of knots.
    uint vertices;
    uint knots;
    uint capacity;
    uvec2 keys;
    // How far it reaches from its knots at most.
    float reach;
    // Zero to stretch.
    float tile;
    // The last frames in which it was written, emptied and cut.
    uint changed;
    uint cleared;
    uint cut;
    // A path's knots.
    uint count;
    // Of a trail. The interval is the least time from knot to knot.
    vec3 offset;
    vec3 axis;
    float lifetime;
    float interval;
    float spacing;
};
BUFFERS(Extrusion);

// What the GPU keeps of an extrusion. Knots are counted on past the ring's end.
struct Spine {
    // The oldest knot that is kept, the oldest that shows, and the ends of those that are final and of all. The others
    // are the head and the turn that leads to it, which are laid anew in each frame.
    uint first;
    uint start;
    uint settled;
    uint end;
    // Stands in for the knot at `start`, and lies where life ends.
    Knot tail;
    // The last final knot, with the direction in which it was reached, or zero.
    Knot last;
    vec3 direction;
    vec3 side;
    // Where the trail began a frame ago, the entity's axis then, and the velocities of both.
    vec3 position;
    vec3 axis;
    vec3 velocity;
    vec3 turning;
    uint state;
    // Towards the next knot, from 0 to 1. Extra knots are a debt, so that a lifetime always fits the ring.
    float progress;
    float still_seconds;
    // Around the knots, relative to `transform`.
    vec3 centre;
    vec3 half_size;
    InstanceTransform transform;
    // Differs whenever its shape does; and what it was when the vertices were made.
    uint stamp;
    uint built;
};
BUFFERS(Spine);

float seconds_since(uint born, uint now) {
    return float(now - born) / float(TICKS_A_SECOND);
}
