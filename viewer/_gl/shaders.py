"""The GLSL. Positions are relative to the camera's anchor, and attributes follow the fields of their record types."""

from __future__ import annotations

from voxelcollide import Vec3
from voxelcollide.viewer._render.blocks.look_table import FASTEST_DRIFT, STEPS
from voxelcollide.viewer._render.blocks.mesher import OCCLUSION_STEP
from voxelcollide.viewer._render.blocks.quads import Effect
from voxelcollide.world import MINECRAFT

SUN = Vec3(0.64, 0.68, -0.33).normalized()

_HEADER = f"""#version 330 core
const vec3 SUN = vec3{tuple(SUN)};
const float STEPS = {STEPS}.0;
const float FASTEST_DRIFT = {FASTEST_DRIFT};
const float OCCLUSION_STEP = {OCCLUSION_STEP};
const float MAX_SLOPE = {MINECRAFT.max_slope};
const int {", ".join(f"{effect.name} = {effect.value}" for effect in Effect)};
uniform mat4 view;
uniform vec3 eye;
uniform float seconds;
const float WAVE = 6.2831853 / 256.0;
"""

_ATMOSPHERE = """
uniform float reach;
uniform vec4 liquid;  // the color around a submerged camera, and how dense it is

vec3 sky_color(vec3 direction) {
    float height = max(direction.y, 0.0), glare = max(dot(direction, SUN), 0.0);
    vec3 color = mix(vec3(0.76, 0.86, 0.96), vec3(0.26, 0.50, 0.92), 1.45 * height / (height + 0.45));
    color = mix(color, vec3(0.55, 0.69, 0.86), clamp(-direction.y * 1.2, 0.0, 1.0));
    glare *= glare;
    return color + vec3(0.24, 0.19, 0.07) * glare * glare * glare;
}

vec3 fogged(vec3 color, vec3 place) {
    float range = distance(place, eye), share = range / reach;
    if (liquid.a > 0.0) return mix(liquid.rgb, color * (0.45 + liquid.rgb), 0.85 * exp(-range * liquid.a));
    return mix(color, sky_color((place - eye) / range), max(smoothstep(0.65, 1.0, share), 0.3 * share));
}
"""

_SHADOWS = """
uniform mat4 sun_view;
uniform sampler2DShadow static_shadows;
uniform sampler2DShadow moving_shadows;
uniform float shadow_texel;  // in blocks

float sunshine(vec3 place, vec3 normal) {
    vec3 seen = (sun_view * vec4(place + normal * 1.6 * shadow_texel, 1.0)).xyz;
    float fade = smoothstep(0.85, 1.0, max(abs(seen.x), abs(seen.y)));
    seen = seen * 0.5 + 0.5;
    return max(texture(static_shadows, seen) * texture(moving_shadows, seen), fade);
}
"""

_NO_SHADOWS = """
float sunshine(vec3 place, vec3 normal) {
    return 1.0;
}
"""

_LIGHT = """
vec3 lit(vec3 color, vec3 place, vec3 normal, float openness) {
    vec3 ambient = vec3(0.65, 0.68, 0.77) * (0.92 + 0.15 * normal.y + 0.09 * normal.z * normal.z);
    float lean = max(dot(normal, SUN), 0.0), sun = lean * (1.7 - 0.7 * lean) * sunshine(place, normal);
    color *= ambient * openness + vec3(0.50, 0.42, 0.26) * sun * (0.4 + 0.6 * openness);
    vec3 excess = max(color - 0.75, 0.0);  // eased off, or sunlit snow would lose its pattern
    return color - excess + excess / (1.0 + 2.4 * excess);
}
"""

_CHUNK_VERTEX = """
layout(location = 0) in vec3 position;
layout(location = 1) in float occlusion;
layout(location = 2) in vec4 color;
layout(location = 3) in vec2 uv;
layout(location = 4) in vec3 normal;
layout(location = 5) in vec2 style;
layout(location = 6) in vec2 drift;
uniform vec3 corner;  // of the chunk, from the anchor of its blocks
uniform vec3 origin;  // that anchor, modulo a period that all patterns share
uniform vec3 shift;  // where it is drawn
uniform mat3 basis;
out vec3 place, pattern;
out vec2 texel;
flat out vec4 tint, corners;
flat out vec3 facing;
flat out ivec2 look;
flat out vec2 slide;

void main() {
    vec3 local = position / STEPS - 1.0 + corner;
    pattern = local + origin;
    look = ivec2(style);
    texel = uv;
    slide = fract(drift * FASTEST_DRIFT * seconds);
    facing = basis * normal;
    tint = color;
    corners = 1.0 - OCCLUSION_STEP * vec4((ivec4(occlusion) >> ivec4(0, 2, 4, 6)) & 3);
    vec3 phase = pattern * WAVE;
    if (look.y >= FOLIAGE) {
        float dryness = sin(phase.x * 7.0 + 2.0 * sin(phase.z * 5.0)) * sin(phase.z * 9.0 + phase.x * 3.0);
        tint.rgb *= 1.0 + dryness * vec3(0.11, 0.04, -0.03);
    }
    if (look.y == SWAY) local.xz += 0.05 * uv.y * sin(seconds * 1.7 + phase.x * 31.0 + phase.z * 23.0);
    place = basis * local + shift;
    gl_Position = view * vec4(place, 1.0);
}
"""

_CHUNK_INPUTS = """
uniform sampler2DArray tiles;
in vec3 place, pattern;
in vec2 texel;
flat in vec4 tint, corners;
flat in vec3 facing;
flat in ivec2 look;
flat in vec2 slide;

vec4 painted() {
    vec2 spot = slide == vec2(0.0) ? texel : fract(texel - slide);
    return 255.0 / 128.0 * texture(tiles, vec3(spot.x, 1.0 - spot.y, look.x));
}
"""

_CHUNK_FRAGMENT = """
out vec4 pixel;

void main() {
    vec4 color = painted();
    if (color.a < 0.4) discard;
    color *= tint;
    float openness = mix(mix(corners.x, corners.y, texel.x), mix(corners.w, corners.z, texel.x), texel.y);
    if (look.y != GLOW) color.rgb = lit(color.rgb, place, facing, openness);
#ifdef TRANSLUCENT
    if (look.y == WATER && facing.y > 0.5 && liquid.a == 0.0) {
        vec2 phase = floor(pattern.xz * 16.0) / 16.0 * WAVE;
        vec2 tilt = sin(vec2(phase.x * 97.0 + phase.y * 41.0, phase.y * 113.0 - phase.x * 59.0) + seconds * 1.5);
        tilt += sin(vec2(phase.y * 211.0 + phase.x * 83.0, phase.x * 173.0 - phase.y * 31.0) - seconds * 2.1);
        vec3 mirrored = reflect(normalize(place - eye), normalize(vec3(0.022 * tilt.x, 1.0, 0.022 * tilt.y)));
        float glint = step(0.997, dot(mirrored, SUN)) * sunshine(place, facing);
        color = mix(color, vec4(sky_color(mirrored), 1.0), 0.06 + 0.6 * pow(1.0 - min(abs(mirrored.y), 1.0), 4.0));
        color += 0.5 * glint;
    }
    if (look.y == WATER && liquid.a > 0.0) color.a *= 0.5;
#else
    color.a = 1.0;
#endif
    pixel = vec4(fogged(color.rgb, place), color.a);
}
"""

_FIGURE_VERTEX = """
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 paint;
layout(location = 3) in float swing;
layout(location = 4) in float opacity;
layout(location = 5) in vec3 offset;
layout(location = 6) in vec3 pose;
layout(location = 7) in vec4 own_color;
uniform float blends;  // 1 draws only the see-through triangles, and 0 only the opaque ones
uniform mat3 basis;
uniform vec3 flow;
uniform float by_slope;
out vec3 place, local;
flat out vec3 facing, own_facing;
flat out vec4 tint;

vec3 slope_color(vec3 direction) {
    float steepness = degrees(acos(min(abs(direction.y), 1.0))) / MAX_SLOPE;
    vec3 level = vec3(156, 196, 132), sloping = vec3(224, 200, 132), wall = vec3(164, 170, 187);
    return (steepness > 1.0001 ? wall : mix(level, sloping, steepness)) / 255.0;
}

void main() {
    mat3 turn = basis * mat3(cos(pose.x), 0.0, sin(pose.x), 0.0, 1.0, 0.0, -sin(pose.x), 0.0, cos(pose.x));
    local = position - mod(flow * seconds, 2.0);
    place = offset + turn * (position + vec3(0.0, 0.0, swing * pose.y)) * pose.z;
    own_facing = normal;
    facing = turn * normal;
    tint = vec4(paint.rgb * mix(vec3(1.0), own_color.rgb, paint.a), opacity * own_color.a);
    if (by_slope > 0.0) tint.rgb = slope_color(facing);
    gl_Position = (tint.a < 0.999) == (blends > 0.0) ? view * vec4(place, 1.0) : vec4(2.0, 2.0, 2.0, 1.0);
}
"""

_FIGURE_FRAGMENT = """
uniform float has_grid;
in vec3 place, local;
flat in vec3 facing, own_facing;
flat in vec4 tint;
out vec4 pixel;

void main() {
    vec3 normal = faceforward(facing, place - eye, facing), lean = abs(own_facing);
    vec2 chart = lean.y > 0.4 ? local.xz : lean.x > lean.z ? local.zy : local.xy;
    vec2 blur = fwidth(chart) + 1e-5, to_line = abs(fract(chart + 0.5) - 0.5);
    vec2 line = clamp((0.018 - to_line) / blur + 0.5, 0.0, 1.0), checker = clamp(sin(chart * 3.14159265) / blur, -1, 1);
    float sharpness = has_grid * clamp(1.0 - 2.0 * max(blur.x, blur.y), 0.0, 1.0);
    vec3 color = tint.rgb * (1.0 + sharpness * (0.035 * checker.x * checker.y - 0.13 * max(line.x, line.y)));
    pixel = vec4(fogged(lit(0.93 * color, place, normal, 1.0), place), tint.a);
}
"""

_SKY_VERTEX = """
uniform mat3 rays;
out vec3 ray;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
    ray = rays * vec3(corner, 1.0);
    gl_Position = vec4(corner, 1.0, 1.0);
}
"""

_SKY_FRAGMENT = """
in vec3 ray;
out vec4 pixel;

float chance(vec2 cell) {
    uvec2 bits = uvec2(ivec2(cell)) * uvec2(374761393u, 668265263u);
    uint mixed = bits.x + bits.y;
    return float(((mixed ^ (mixed >> 13)) * 1274126177u) >> 16) / 65535.0;
}

float cloud(vec2 cell) {
    return step(0.68, 0.35 * chance(cell) + 0.65 * chance(floor(cell / vec2(3.0, 2.0)) + 71.0));
}

void main() {
    vec3 direction = normalize(ray), color = sky_color(direction);
    vec3 across = normalize(cross(SUN, vec3(0.0, 1.0, 0.0)));
    float off_sun = max(abs(dot(direction, across)), abs(dot(direction, cross(SUN, across))));
    if (dot(direction, SUN) > 0.0) color += vec3(1.0, 0.9, 0.6) * (step(off_sun, 0.05) + 0.4 * exp(-off_sun * 14.0));
    if (direction.y > 0.07) {
        // The cells in which the ray enters and leaves the layer of clouds, and the one that it crosses in between.
        vec2 slope = direction.xz / direction.y, drift = vec2(seconds * 0.04 + 0.5, 0.37);
        vec2 entry = slope * 6.0 + drift, first = floor(entry), last = floor(slope * 6.22 + drift);
        vec2 to_border = abs(first + step(0.0, slope) - entry) * abs(slope.yx);
        vec2 between = to_border.x < to_border.y ? vec2(last.x, first.y) : vec2(first.x, last.y);
        float base = cloud(first), side = max(cloud(between), cloud(last));
        vec3 white = mix(vec3(1.0), vec3(0.92, 0.94, 0.99), base);
        color = mix(color, white, 0.85 * max(base, side) * smoothstep(0.07, 0.3, direction.y));
    }
    pixel = vec4(liquid.a > 0.0 ? mix(liquid.rgb, color, 0.5 * max(direction.y, 0.0)) : color, 1.0);
}
"""

_LINE_VERTEX = """
layout(location = 0) in vec3 position;
layout(location = 1) in vec4 color;
flat out vec4 tint;

void main() {
    tint = color;
    gl_Position = view * vec4(position, 1.0);
}
"""

_HUD_VERTEX = """
layout(location = 0) in vec2 position;
layout(location = 1) in vec3 spot;
layout(location = 2) in vec4 color;
uniform vec2 size;
out vec3 texel;
flat out vec4 tint;

void main() {
    texel = spot;
    tint = color;
    gl_Position = vec4((position / size * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
"""

_HUD_FRAGMENT = """
uniform sampler2DArray tiles;
in vec3 texel;
flat in vec4 tint;
out vec4 pixel;

void main() {
    pixel = tint * textureLod(tiles, texel, 0.0) * 255.0 / 128.0;
}
"""


def _program(vertex: str, *fragment: str) -> tuple[str, str]:
    return _HEADER + vertex, _HEADER + "".join(fragment)


def lit_programs(*, shadows: bool) -> list[tuple[str, str]]:
    """For opaque chunks, for see-through ones, and for figures."""
    light = _ATMOSPHERE + (_SHADOWS if shadows else _NO_SHADOWS) + _LIGHT
    return [
        _program(_CHUNK_VERTEX, light, _CHUNK_INPUTS, _CHUNK_FRAGMENT),
        _program(_CHUNK_VERTEX, "#define TRANSLUCENT\n", light, _CHUNK_INPUTS, _CHUNK_FRAGMENT),
        _program(_FIGURE_VERTEX, light, _FIGURE_FRAGMENT),
    ]


CHUNK_SHADOW = _program(
    _CHUNK_VERTEX, _CHUNK_INPUTS, "void main() { if (look.y == SWAY || painted().a < 0.4) discard; }"
)
FIGURE_SHADOW = _program(_FIGURE_VERTEX, "void main() {}")
SKY = _program(_SKY_VERTEX, _ATMOSPHERE, _SKY_FRAGMENT)
LINE = _program(_LINE_VERTEX, "flat in vec4 tint; out vec4 pixel; void main() { pixel = tint; }")
HUD = _program(_HUD_VERTEX, _HUD_FRAGMENT)
