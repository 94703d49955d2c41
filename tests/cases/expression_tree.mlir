// relu((a - b) * (c + d) - 0.5 * a) and its negation: a value used twice, and two results.
!t = tensor<1031xf16>
func.func @kernel(%a: !t, %b: !t, %c: !t, %d: !t) -> (!t, !t) {
  %zero = arith.constant dense<0.0> : !t
  %half = arith.constant dense<0.5> : !t
  %difference = arith.subf %a, %b : !t
  %sum = arith.addf %c, %d : !t
  %product = arith.mulf %difference, %sum : !t
  %scaled = arith.mulf %half, %a : !t
  %total = arith.subf %product, %scaled : !t
  %rectified = arith.maximumf %total, %zero : !t
  %negated = arith.negf %rectified : !t
  return %rectified, %negated : !t, !t
}
