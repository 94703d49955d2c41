// Two products that share a mode entry, so that the first stores its sums by all-bank moves.
func.func @kernel(%w: tensor<24x9xf16>, %v: tensor<24x9xf16>, %x: tensor<9xf16>) -> (tensor<24xf16>, tensor<24xf16>) {
  %zero = arith.constant dense<0.0> : tensor<24xf16>
  %y = linalg.matvec ins(%w, %x : tensor<24x9xf16>, tensor<9xf16>) outs(%zero : tensor<24xf16>) -> tensor<24xf16>
  %z = linalg.matvec ins(%v, %x : tensor<24x9xf16>, tensor<9xf16>) outs(%zero : tensor<24xf16>) -> tensor<24xf16>
  return %y, %z : tensor<24xf16>, tensor<24xf16>
}
