// Flattening a transposed tensor has no affine index map, so the host makes the copy.
// input: 1, 2, 3, 4, 5, 6
// input: 10, 20, 30, 40, 50, 60
// expect: 11, 24, 32, 45, 53, 66
// host: it has no arithmetic
func.func @kernel(%x: tensor<2x3xf16>, %y: tensor<6xf16>) -> tensor<6xf16> {
  %blank = tensor.empty() : tensor<3x2xf16>
  %transposed = linalg.transpose ins(%x : tensor<2x3xf16>) outs(%blank : tensor<3x2xf16>) permutation = [1, 0]
  %flat = tensor.collapse_shape %transposed [[0, 1]] : tensor<3x2xf16> into tensor<6xf16>
  %sum = arith.addf %flat, %y : tensor<6xf16>
  return %sum : tensor<6xf16>
}
