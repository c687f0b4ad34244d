// What a device can do at best: arithmetic on registers alone, and a plain copy.

// Four chains of 16 lanes hide the latency on a CPU and on a GPU alike.
__kernel void arithmetic(__global float* output, int rounds) {
  const float16 factor = (float16)(1.0f / (2 + get_global_id(0) % 2)) +
                         (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) * 0.001f;
  float16 a = factor, b = 2 * factor, c = 3 * factor, d = 4 * factor;
  for (int round = 0; round < rounds; ++round) {
    a = a * factor + factor;
    b = b * factor + factor;
    c = c * factor + factor;
    d = d * factor + factor;
  }
  const float16 sum = a + b + c + d;
  const float4 quarter = sum.s0123 + sum.s4567 + sum.s89ab + sum.scdef;
  output[get_global_id(0)] = quarter.x + quarter.y + quarter.z + quarter.w;
}

// From the first half of `data` to the second.
__kernel void traffic(__global float4* data) {
  data[get_global_size(0) + get_global_id(0)] = data[get_global_id(0)];
}
