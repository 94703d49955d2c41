// The product stays in the banks for two launches, and overflows there.
// input: 300, 2
// input: 300, 3
// expect: 22500, 1.5
// expect: 90300, 8
// fallback: 14 Overflow
// fallback: 15 Overflow
!wide = tensor<2xf32>
func.func @kernel(%a: tensor<2xf16>, %b: tensor<2xf16>) -> (!wide, !wide) {
  %quarter = arith.constant dense<0.25> : !wide
  %x = arith.extf %a : tensor<2xf16> to !wide
  %y = arith.extf %b : tensor<2xf16> to !wide
  %product = arith.mulf %x, %y : !wide
  %scaled = arith.mulf %product, %quarter : !wide
  %shifted = arith.addf %product, %x : !wide
  return %scaled, %shifted : !wide, !wide
}
