// a * b
func.func @multiply(%a: tensor<?xf16>, %b: tensor<?xf16>) -> tensor<?xf16> {
  %result = arith.mulf %a, %b : tensor<?xf16>
  return %result : tensor<?xf16>
}
