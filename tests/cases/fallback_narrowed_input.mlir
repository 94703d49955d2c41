// The input overflows when narrowed to FP16, so the addition falls back to the host.
// narrow: yes
// input: 1, 100000
// expect: 2, 200000
// fallback: 7 Overflow
func.func @kernel(%a: tensor<2xf32>) -> tensor<2xf32> {
  %doubled = arith.addf %a, %a : tensor<2xf32>
  return %doubled : tensor<2xf32>
}
