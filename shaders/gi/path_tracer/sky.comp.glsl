#version 460
// Running sums of the sky's brightness: first along each row, by a thread each; then, by one thread, of the rows.

#include "gi/random.glsl"
#include "gi/path_tracer/records.glsl"

layout(local_size_x = 32) in;

PARAMS {
    SkySource sky;
    INOUT(uint) sums;
    uint of_rows;
} params;

void main() {
    uint row = gl_GlobalInvocationID.x;
    float sum = 0.0;
    if (params.of_rows == 0) {
        for (uint column = 0; column < SKY_COLUMNS; column++) {
            // The brightest corner counts, so that no cell hides a piece of a small sun.
            float most = 1e-9;
            for (uint corner = 0; corner < 4; corner++) {
                vec2 at = (vec2(column, row) + vec2(corner & 1, corner >> 1)) / vec2(SKY_COLUMNS, SKY_ROWS);
                most = max(most, max_component(storable(sky_radiance(params.sky, sphere_direction(at), 2.0 * PI / float(SKY_COLUMNS)))));
            }
            params.sums.at[row * SKY_COLUMNS + column] = floatBitsToUint(sum += most);
        }
    } else if (row == 0) {
        for (; row < SKY_ROWS; row++) params.sums.at[SKY_COLUMNS * SKY_ROWS + row] = floatBitsToUint(sum += uintBitsToFloat(params.sums.at[(row + 1) * SKY_COLUMNS - 1]));
    }
}
