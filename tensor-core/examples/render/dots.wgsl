// Draws each particle as a square: white where it is slow, and blue where it is fast.

override side: f32;
override radius: f32;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) colour: vec4f,
}

@vertex
fn place(@builtin(vertex_index) corner: u32, @location(0) particle: vec4f) -> Corner {
    let direction = 2.0 * vec2f(vec2u(corner % 2, corner / 2)) - 1.0;
    let clip = 2.0 * (particle.xy + radius * direction) / side - 1.0;
    let colour = mix(vec3f(1.0), vec3f(0.1, 0.4, 1.0), saturate(length(particle.zw) / 10.0));
    return Corner(vec4f(clip.x, -clip.y, 0.0, 1.0), vec4f(colour, 1.0));
}

@fragment
fn paint(corner: Corner) -> @location(0) vec4f {
    return corner.colour;
}
