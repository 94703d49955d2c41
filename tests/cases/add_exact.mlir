// Ties round to even, subnormals are kept, and x + (-x) is +0.
// input: 1, 2048, 2048, 5.960464477539063e-8, 7, -0
// input: 2, 1, 3, 5.960464477539063e-8, -7, -0
// expect: 3, 2048, 2052, 1.1920928955078125e-7, 0, -0
// launches: 1
func.func @kernel(%a: tensor<6xf16>, %b: tensor<6xf16>) -> tensor<6xf16> {
  %sum = arith.addf %a, %b : tensor<6xf16>
  return %sum : tensor<6xf16>
}
