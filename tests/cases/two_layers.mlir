// Each layer's result is transferred through the host to the next layer.
// launches: 3
func.func @kernel(%x: tensor<53xf16>, %w: tensor<29x53xf16>, %bias: tensor<29xf16>, %v: tensor<7x29xf16>) -> tensor<7xf16> {
  %zeros = arith.constant dense<0.0> : tensor<29xf16>
  %start = arith.constant dense<0.0> : tensor<7xf16>
  %linear = linalg.matvec ins(%w, %x : tensor<29x53xf16>, tensor<53xf16>) outs(%bias : tensor<29xf16>) -> tensor<29xf16>
  %hidden = arith.maximumf %linear, %zeros : tensor<29xf16>
  %y = linalg.matvec ins(%v, %hidden : tensor<7x29xf16>, tensor<29xf16>) outs(%start : tensor<7xf16>) -> tensor<7xf16>
  return %y : tensor<7xf16>
}
