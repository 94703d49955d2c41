// The input underflows to 0 when narrowed to FP16.
// narrow: yes
// input: 9.313225746154785e-10, 0
// expect: 1.862645149230957e-9, 0
// fallback: 7 Precision
func.func @kernel(%a: tensor<2xf32>) -> tensor<2xf32> {
  %doubled = arith.addf %a, %a : tensor<2xf32>
  return %doubled : tensor<2xf32>
}
