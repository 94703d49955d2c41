// Overlapping slices of one argument.
// input: 1, 4, 9, 16, 25, 36
// expect: 2, 2, 2, 2
// launches: 1
func.func @kernel(%u: tensor<6xf16>) -> tensor<4xf16> {
  %two = arith.constant dense<2.0> : tensor<4xf16>
  %left = tensor.extract_slice %u[0] [4] [1] : tensor<6xf16> to tensor<4xf16>
  %middle = tensor.extract_slice %u[1] [4] [1] : tensor<6xf16> to tensor<4xf16>
  %right = tensor.extract_slice %u[2] [4] [1] : tensor<6xf16> to tensor<4xf16>
  %sides = arith.addf %left, %right : tensor<4xf16>
  %doubled = arith.mulf %middle, %two : tensor<4xf16>
  %laplacian = arith.subf %sides, %doubled : tensor<4xf16>
  return %laplacian : tensor<4xf16>
}
