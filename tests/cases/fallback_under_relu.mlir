// The product overflows to -inf, which the ReLU would mask as 0.
// input: -300, 1
// input: 300, 1
// input: 60000, 1
// expect: 30000, 3
// fallback: 16 Precision
!wide = tensor<2xf32>
func.func @kernel(%a: tensor<2xf16>, %b: tensor<2xf16>, %c: tensor<2xf16>) -> !wide {
  %zero = arith.constant dense<0.0> : !wide
  %x = arith.extf %a : tensor<2xf16> to !wide
  %y = arith.extf %b : tensor<2xf16> to !wide
  %z = arith.extf %c : tensor<2xf16> to !wide
  %product = arith.mulf %x, %y : !wide
  %once = arith.addf %product, %z : !wide
  %twice = arith.addf %once, %z : !wide
  %result = arith.maximumf %twice, %zero : !wide
  return %result : !wide
}
