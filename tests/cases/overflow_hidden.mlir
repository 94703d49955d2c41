// On the device, the square would overflow and rsqrt would mask the infinity as 0.
// input: 1, 256
// expect: 1, 0.00390625
// share: 0
func.func @kernel(%x: tensor<2xf16>) -> tensor<2xf32> {
  %wide = arith.extf %x : tensor<2xf16> to tensor<2xf32>
  %square = arith.mulf %wide, %wide : tensor<2xf32>
  %inverse = math.rsqrt %square : tensor<2xf32>
  return %inverse : tensor<2xf32>
}
